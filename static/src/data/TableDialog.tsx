export function TableDialog() {
  return null;
}
