/** Places words near what they name, clear of each other, of arrows and of the panel's edge. */
import { clamp } from "../format";
import type { Point } from "./projection";
import { type Rect, type Surface, textWidth } from "./surface";

interface Label {
  words: string;
  anchor: Point;
  /** The direction from the anchor that reads best, in radians, clockwise from the right. */
  toward: number;
  gap: number;
  color: string;
  small?: boolean;
}

const TURNS = [0, 4, 1, -1, 2, -2, 3, -3].map((eighths) => (eighths * Math.PI) / 4);

export class Labels {
  private waiting: Label[] = [];
  private taken: Rect[] = [];

  add(label: Label) {
    if (label.words) this.waiting.push(label);
  }

  avoid(area: Rect) {
    this.taken.push(area);
  }

  avoidLine([x0, y0]: Point, [x1, y1]: Point) {
    const pieces = Math.min(60, Math.ceil(Math.hypot(x1 - x0, y1 - y0) / 8)) || 1;
    for (let piece = 0; piece <= pieces; piece++) {
      const share = piece / pieces;
      this.avoid({ x: x0 + share * (x1 - x0) - 3, y: y0 + share * (y1 - y0) - 3, width: 6, height: 6 });
    }
  }

  paint(surface: Surface, area: Rect, magnify: number, halo: string) {
    for (const label of this.waiting) {
      const [x, y] = label.anchor;
      if (!overlap({ x: x - 4, y: y - 4, width: 8, height: 8 }, area)) continue;
      const size = (label.small ? 11.5 : 14) * magnify;
      const spot = this.clearest(label, textWidth(label.words, size, true) + 4, 1.2 * size, area);
      this.taken.push(spot, spot, spot);
      const lettering = { size, color: label.color, bold: true, halo };
      surface.text(label.words, spot.x + spot.width / 2, spot.y + spot.height / 2, lettering);
    }
  }

  private clearest({ anchor, toward, gap }: Label, width: number, height: number, area: Rect): Rect {
    let best = { spot: area, cost: Number.POSITIVE_INFINITY };
    for (const reach of [gap, gap + height, gap + 2 * height]) {
      for (const turn of TURNS) {
        const [across, down] = [Math.cos(toward + turn), Math.sin(toward + turn)];
        const x = anchor[0] + across * reach + (clamp(1.5 * across, -1, 1) - 1) * (width / 2);
        const y = anchor[1] + down * reach + (clamp(1.5 * down, -1, 1) - 1) * (height / 2);
        const spot = {
          x: clamp(x, area.x + 2, area.x + area.width - width - 2),
          y: clamp(y, area.y + 2, area.y + area.height - height - 2),
          width,
          height,
        };
        const pushed = Math.abs(spot.x - x) + Math.abs(spot.y - y);
        const cost = this.taken.reduce((sum, other) => sum + overlap(spot, other), pushed);
        if (!cost) return spot;
        if (cost < best.cost) best = { spot, cost };
      }
    }
    return best.spot;
  }
}

function overlap(a: Rect, b: Rect): number {
  const across = Math.min(a.x + a.width, b.x + b.width) - Math.max(a.x, b.x);
  const down = Math.min(a.y + a.height, b.y + b.height) - Math.max(a.y, b.y);
  return across > 0 && down > 0 ? across * down : 0;
}
