import { pathRound } from "d3-path";
import { blankCanvas, type Lettering, type Pen, type Rect, type Style, type Surface } from "./surface";

type Attributes = Record<string, string | number | undefined | false>;

/** The page's font does not travel with the file. These are no wider, so labels do not collide. */
const FAMILY = "Inter, Helvetica, Arial, sans-serif";
const ANCHORS = { left: "start", center: "middle", right: "end" };

/** Builds elements, not markup, so that a user's words can only ever be text. */
export class SvgSurface implements Surface {
  readonly root: SVGElement;
  private parent: SVGElement;
  private clips = 0;

  constructor(width: number, height: number) {
    const attributes = { width, height, viewBox: `0 0 ${width} ${height}` };
    this.root = this.parent = element("svg", { ...attributes, "font-family": FAMILY, "stroke-linejoin": "round" });
  }

  private add(name: string, attributes: Attributes) {
    return this.parent.appendChild(element(name, attributes));
  }

  shape(trace: (pen: Pen) => void, { fill, stroke, width, dash, opacity = 1 }: Style) {
    const outline = pathRound(2);
    trace(outline);
    const d = outline.toString();
    const line =
      stroke && width ? { stroke, "stroke-width": +width.toFixed(2), "stroke-dasharray": dash?.join() } : null;
    if (d && (fill || line)) this.add("path", { d, fill: fill ?? "none", ...line, opacity: opacity < 1 && opacity });
  }

  text(words: string, x: number, y: number, { size, color, align, bold, halo, upright, opacity }: Lettering) {
    this.add("text", {
      transform: `translate(${x.toFixed(1)} ${y.toFixed(1)})${upright ? " rotate(-90)" : ""}`,
      dy: "0.35em",
      fill: color,
      opacity,
      "font-size": size.toFixed(1),
      "font-weight": bold && 600,
      "text-anchor": ANCHORS[align ?? "center"],
      ...(halo && { stroke: halo, "stroke-width": (size / 3.5).toFixed(1), "paint-order": "stroke" }),
    }).textContent = words.replace(/\p{Cc}/gu, " ");
  }

  image(source: HTMLCanvasElement, from: Rect, to: Rect, smooth: boolean, opacity: number) {
    const part = blankCanvas(from.width, from.height);
    part.drawImage(source, -from.x, -from.y);
    const style = !smooth && "image-rendering:pixelated";
    this.add("image", { ...to, href: part.canvas.toDataURL(), preserveAspectRatio: "none", opacity, style });
  }

  clipped(area: Rect, paint: () => void) {
    const id = `clip${this.clips++}`;
    this.add("clipPath", { id }).append(element("rect", { ...area }));
    const outer = this.parent;
    this.parent = this.add("g", { "clip-path": `url(#${id})` });
    paint();
    this.parent = outer;
  }

  remembered(_mark: object, _signature: string, paint: (surface: Surface) => void) {
    paint(this);
  }
}

function element(name: string, attributes: Attributes): SVGElement {
  const made = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) {
    if (value !== undefined && value !== false) made.setAttribute(key, String(value));
  }
  return made;
}
