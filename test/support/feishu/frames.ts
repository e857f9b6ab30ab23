/** The protobuf frame in which everything on the long connection travels. */
export interface Frame {
  /** 0 for a ping or a pong, 1 for an event or its answer. */
  method: number;
  headers: Record<string, string>;
  payload: Buffer;
}

const FIELD = { sequence: 1, log: 2, service: 3, method: 4, header: 5, payload: 8 };
const LENGTH_DELIMITED = 2;

function varint(value: number): Buffer {
  return value < 128 ? Buffer.of(value) : Buffer.concat([Buffer.of((value & 127) | 128), varint(value >>> 7)]);
}

function field(number: number, value: number | Buffer): Buffer {
  if (typeof value === 'number') return Buffer.concat([varint(number << 3), varint(value)]);
  return Buffer.concat([varint((number << 3) | LENGTH_DELIMITED), varint(value.length), value]);
}

export function encode({ method, headers, payload }: Frame): Buffer {
  return Buffer.concat([
    field(FIELD.sequence, 0),
    field(FIELD.log, 0),
    field(FIELD.service, 1),
    field(FIELD.method, method),
    ...Object.entries(headers).map(([key, value]) =>
      field(FIELD.header, Buffer.concat([field(1, Buffer.from(key)), field(2, Buffer.from(value))])),
    ),
    field(FIELD.payload, payload),
  ]);
}

function* fieldsOf(bytes: Buffer): Generator<[number, number | Buffer]> {
  let at = 0;
  const next = (): number => {
    const byte = bytes.readUInt8(at++);
    return byte < 128 ? byte : byte - 128 + 128 * next();
  };
  while (at < bytes.length) {
    const [key, value] = [next(), next()];
    const hasLength = (key & 7) === LENGTH_DELIMITED;
    yield [key >> 3, hasLength ? bytes.subarray(at, at + value) : value];
    if (hasLength) at += value;
  }
}

export function decode(bytes: Buffer): Frame {
  const frame: Frame = { method: 0, headers: {}, payload: Buffer.alloc(0) };
  for (const [number, value] of fieldsOf(bytes)) {
    if (typeof value === 'number') {
      if (number === FIELD.method) frame.method = value;
    } else if (number === FIELD.payload) frame.payload = value;
    else if (number === FIELD.header) {
      const [key = '', text = ''] = [...fieldsOf(value)].map(([, part]) => String(part));
      frame.headers[key] = text;
    }
  }
  return frame;
}
