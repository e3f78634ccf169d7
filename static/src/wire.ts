/** Reads the server's binary frames. The format is described in server/chalknet/web/frames.py. */
import type { Screen } from "./protocol";

export interface Tensor {
  data: Float32Array | Int32Array | Uint8Array;
  shape: number[];
}

export interface Envelope {
  screen: Screen;
  confirmed: number;
}

interface Layer {
  value: unknown;
  children: number[];
}

const ARRAYS = { f32: Float32Array, i32: Int32Array, u8: Uint8Array };
const HEAD = 16;
const text = new TextDecoder();

/** A layer that did not change stays the same object, which is how the page knows not to repaint it. */
export class FrameReader<Root> {
  private layers = new Map<number, Layer>();

  read(message: ArrayBuffer): Root {
    const view = new DataView(message);
    let key = 0;
    for (let at = 0; at < message.byteLength; at += view.getUint32(at, true)) {
      key = view.getFloat64(at + 8, true);
      this.layers.set(key, this.parse(message, at + HEAD, view.getUint32(at + 4, true)));
    }
    const live = new Map<number, Layer>();
    const keep = (each: number) => {
      const layer = this.layers.get(each) as Layer;
      live.set(each, layer);
      layer.children.forEach(keep);
    };
    keep(key);
    this.layers = live;
    return live.get(key)?.value as Root;
  }

  private parse(message: ArrayBuffer, start: number, length: number): Layer {
    const children: number[] = [];
    const revive = (node: unknown): unknown => {
      if (typeof node !== "object" || node === null) return node;
      const fields = node as Record<string, unknown>;
      if ("$layer" in fields) {
        children.push(fields.$layer as number);
        return this.layers.get(fields.$layer as number)?.value;
      }
      if ("$array" in fields) {
        const [type, offset] = fields.$array as [keyof typeof ARRAYS, number];
        const shape = fields.shape as number[];
        const count = shape.reduce((product, size) => product * size, 1);
        return { data: new ARRAYS[type](message, start + length + offset, count), shape };
      }
      for (const name in fields) fields[name] = revive(fields[name]);
      return node;
    };
    return { value: revive(JSON.parse(text.decode(new Uint8Array(message, start, length)))), children };
  }
}
