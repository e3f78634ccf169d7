/** Unpacks a class's frames. The format is described in server/chalknet/web/class_frames.py. */
export class Inflater {
  private previous = new Uint8Array(0);

  async read(message: ArrayBuffer): Promise<ArrayBuffer> {
    const length = new DataView(message).getUint16(0, true);
    // DecompressionStream takes no dictionary, so the dictionary goes in front, as a stored block.
    const block = Uint8Array.of(0, length, length >> 8, ~length, ~length >> 8);
    const stream = new DecompressionStream("deflate-raw");
    const writer = stream.writable.getWriter();
    for (const part of [block, this.previous.subarray(this.previous.length - length), new Uint8Array(message, 2)]) {
      if (part.length) writer.write(part);
    }
    writer.close();
    const content = (await new Response(stream.readable).arrayBuffer()).slice(length);
    this.previous = new Uint8Array(content);
    return content;
  }
}
