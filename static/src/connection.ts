/** The websocket: reconnects by itself, and sends again whatever the server has not confirmed. */
import { batch } from "@preact/signals";
import type { Command, FromPage, Request, ToPage } from "./protocol";
import { link, outbox, preparing, screen, tell } from "./store";
import { type Envelope, FrameReader } from "./wire";

const KEY = "chalknet-room";

export const randomName = () => Array.from(crypto.getRandomValues(new Uint32Array(3)), (n) => n.toString(36)).join("");

const page = randomName();
let socket: WebSocket | null = null;
let requests = 0;
let newest: Envelope | null = null;
let unacknowledged = 0;
/** The first frames show the room's old lab, if the address names another. They are not painted. */
let opening = 0;

export const roomKey = () => sessionStorage.getItem(KEY);

export function connect(lab: string, delay = 250) {
  const address = new URL("socket", document.baseURI);
  address.protocol = address.protocol.replace("http", "ws");
  const reader = new FrameReader();
  const opened = new WebSocket(address);
  opened.binaryType = "arraybuffer";
  opened.onopen = () => opened.send(JSON.stringify({ type: "hello", page, lab, key: roomKey() } satisfies FromPage));
  opened.onmessage = ({ data }) => {
    if (typeof data === "string") return receive(JSON.parse(data), opened, lab);
    if (!newest) requestAnimationFrame(paint);
    newest = reader.read(data);
    unacknowledged++;
  };
  opened.onclose = () => {
    const wait = socket ? 250 : delay;
    socket = null;
    link.value = "lost";
    setTimeout(() => connect(screen.value?.lab.entry.id ?? lab, Math.min(2 * wait, 2000)), wait);
  };
}

function receive(message: ToPage, from: WebSocket, lab: string) {
  if (message.type === "welcome") {
    if (message.build !== document.documentElement.dataset.build) return location.reload();
    sessionStorage.setItem(KEY, message.key);
    socket = from;
    unacknowledged = 0;
    link.value = "open";
    outbox.value.forEach(post);
    if (!screen.value) opening = send({ type: "lab", lab });
  } else if (message.kind === "preparing") {
    preparing.value = message.message;
  } else {
    preparing.value = "";
    outbox.value = outbox.value.filter((request) => request.number !== message.number);
    tell(message.message, true);
  }
}

function paint() {
  const { screen: next, confirmed } = newest as Envelope;
  newest = null;
  // Acknowledging first lets the server draw the next frame while this one is painted.
  if (unacknowledged) post({ type: "ack", frames: unacknowledged });
  unacknowledged = 0;
  if (confirmed < opening) return;
  batch(() => {
    screen.value = next;
    if (outbox.value[0]?.number <= confirmed) outbox.value = outbox.value.filter(({ number }) => number > confirmed);
    if (!outbox.value.length) preparing.value = "";
  });
  document.dispatchEvent(new CustomEvent("chalknet-frame", { detail: { screen: next, confirmed } }));
}

function post(message: FromPage) {
  if (socket?.readyState === WebSocket.OPEN) socket.send(JSON.stringify(message));
}

/** Commands with the same `gesture` are undone together. */
export function send(command: Command, gesture?: string): number {
  flush();
  const request: Request = { type: "request", number: ++requests, command, gesture };
  outbox.value = [...outbox.value, request];
  post(request);
  return request.number;
}

// With the "chalknet-frame" event, this lets a script in the page drive and watch the lab.
document.addEventListener("chalknet-command", (event) => send((event as CustomEvent<Command>).detail));

let waiting: [Command, string | undefined] | null = null;
const MOST_IN_FLIGHT = 3;

/** For a drag, where only the newest command matters: at most one a frame, and fewer if the server lags. */
export function sendLatest(command: Command, gesture?: string) {
  if (waiting && (waiting[1] !== gesture || waiting[0].type !== command.type)) flush();
  const retry = () => (waiting && outbox.value.length >= MOST_IN_FLIGHT ? requestAnimationFrame(retry) : flush());
  if (!waiting) requestAnimationFrame(retry);
  waiting = [command, gesture];
}

function flush() {
  const held = waiting;
  waiting = null;
  if (held) send(...held);
}
