export function RoomLayer() {
  return null;
}
