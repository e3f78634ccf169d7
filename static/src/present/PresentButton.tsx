export function PresentButton() {
  return null;
}
