import { systemTool } from '../../process/system-tool.ts';

/**
 * Gives the owner back the right to read and write everything in a lane, ignored files included. Git passes over a
 * folder that it cannot read, and nothing can be deleted from one that is read-only. Links are not followed, and a
 * file with a second hard link is left alone, since it also lives outside the lane.
 */
export async function restorePermissions(top: string, signal: AbortSignal | undefined): Promise<void> {
  // `;` opens a folder before `find` enters it. The others can wait for one `chmod` at the end.
  const closed = '-type d ! -perm -500 -exec chmod u+rwx {} ;';
  const readOnly = '-type d ! -perm -700 -exec chmod u+rwx {} +';
  const files = '-type f -links 1 ! -perm -600 -exec chmod u+rw {} +';
  const expression = [closed, readOnly, files].join(' -o ').split(' ');
  // What belongs to another user cannot be changed. The step that trips over it reports that.
  await systemTool('find', [top, ...expression], { reject: false, stdio: 'ignore', cancelSignal: signal });
  signal?.throwIfAborted();
}
