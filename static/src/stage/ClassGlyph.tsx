import { path } from "d3-path";
import { classGlyph } from "../paint/points";

export function ClassGlyph({ index, color }: { index: number; color: string }) {
  const outline = path();
  classGlyph(index)(outline, 8, 8.5, 5);
  return (
    <svg class="glyph" viewBox="0 0 16 16" aria-hidden="true">
      <path d={outline.toString()} fill={color} />
    </svg>
  );
}
