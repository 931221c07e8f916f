declare module "hpack.js" {
  export interface Decoder {
    readonly buffer: { take(bytes: number): Buffer };
    push(bytes: Buffer): void;
    isEmpty(): boolean;
    decodeBit(): 0 | 1;
    decodeInt(): number;
    decodeStr(): Buffer | number[];
  }
  export interface Table {
    lookup(index: number): { readonly name: string; readonly value: string };
    add(name: string, value: string, nameBytes: number, valueBytes: number): void;
    updateSize(bytes: number): void;
  }
  const hpack: {
    readonly decoder: { create(): Decoder };
    readonly table: { create(options: { maxSize: number }): Table };
  };
  export default hpack;
}
