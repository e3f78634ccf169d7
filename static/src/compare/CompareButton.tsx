export function CompareButton() {
  return null;
}
