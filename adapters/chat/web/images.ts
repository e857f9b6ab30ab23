/** SVG is not among them, since it can hold a script. */
const PICTURE = /\.(png|jpe?g|gif|webp|avif|bmp|ico)$/i;

/** The media type of a file that the page may show as a picture. */
export function imageTypeOf(name: string): string | undefined {
  const extension = PICTURE.exec(name)?.[1]?.toLowerCase();
  return extension && `image/${extension === 'jpg' ? 'jpeg' : extension}`;
}
