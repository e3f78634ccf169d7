const plain = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 10 });
const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });
const RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹";

/** A number for reading, with a true minus sign and a raised exponent. */
export function figure(value: number, digits = 3): string {
  const size = Math.abs(value);
  if (size === 0) return "0";
  if (size >= 1e-3 && size < 1e10) {
    return plain.format(size >= 10 ** digits ? Math.round(value) : +value.toPrecision(digits)).replace("-", "−");
  }
  const [mantissa, exponent] = value.toExponential(digits - 1).split("e");
  const power = `10${String(+exponent).replace(/./g, (digit) => RAISED[+digit] ?? "⁻")}`;
  return +mantissa === 1 ? power : `${+mantissa}×${power}`.replace("-", "−");
}

export const count = (value: number) => plain.format(value);

/** As `figure`, but 20K for 20,000. */
export const brief = (value: number, digits = 3) =>
  Math.abs(value) >= 1e4 && Math.abs(value) < 1e15 && +value.toPrecision(3) === value
    ? compact.format(value).replace("-", "−")
    : figure(value, digits);

export const clamp = (value: number, low: number, high: number) => Math.min(Math.max(value, low), high);
