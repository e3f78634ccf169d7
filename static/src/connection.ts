/** The websocket: reconnects by itself, and sends again whatever the server has not confirmed. */
import { batch } from "@preact/signals";
import { embedded } from "./options";
import type { ClassState, Command, FromPage, Request, ToPage } from "./protocol";
import { classState, ownClassKey, tier } from "./room/state";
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

const ANSWER_MILLISECONDS = 30;
let sentAt = 0;
let confirmedSoFar = 0;
/** A server that has restarted needs to hear it again. */
let lastLook: Command | null = null;

let key = embedded ? null : sessionStorage.getItem(KEY);

export const roomKey = () => key;

export function goToRoom(other: string, lab: string) {
  sessionStorage.setItem(KEY, other);
  location.assign(new URL(`labs/${encodeURIComponent(lab)}?resume`, document.baseURI));
}

/** `server` is the letter that a proxy routes by. It is no secret, unlike the rest of a key. */
export function openSocket(path: string, server: string): WebSocket {
  const address = new URL(server ? `${path}?at=${encodeURIComponent(server)}` : path, document.baseURI);
  address.protocol = address.protocol.replace("http", "ws");
  return Object.assign(new WebSocket(address), { binaryType: "arraybuffer" });
}

export function connect(lab: string, delay = 250) {
  const reader = new FrameReader<Envelope>();
  const opened = openSocket("socket", roomKey()?.match(/^([A-Z])\./)?.[1] ?? "");
  const hello: FromPage = { type: "hello", page, lab, key: roomKey(), confirmed: confirmedSoFar };
  opened.onopen = () => opened.send(JSON.stringify(hello));
  opened.onmessage = ({ data }) => {
    if (typeof data === "string") return receive(JSON.parse(data), opened, lab);
    if (!unacknowledged++) requestAnimationFrame(acknowledge);
    newest = reader.read(data);
    // The answer to a click is painted at once, and is then ready for the display's very next refresh.
    if (newest.confirmed > confirmedSoFar && !waiting) paint();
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
    if (screen.value && roomKey() !== message.key)
      tell("The server no longer has your room, so this is a new one.", true);
    const resuming = new URLSearchParams(location.search).has("resume");
    if (resuming) history.replaceState(null, "", location.pathname);
    key = message.key;
    // The frames of one page share their storage, and each embedded lab needs a room of its own.
    if (!embedded) sessionStorage.setItem(KEY, key);
    tier.value = message.tier;
    showClass(message.classroom);
    socket = from;
    unacknowledged = 0;
    link.value = "open";
    outbox.value.forEach(post);
    if (!screen.value) opening = resuming ? 0 : send({ type: "lab", lab });
    else if (lastLook) send(lastLook);
  } else if (message.type === "class") {
    showClass(message.state);
  } else if (message.kind === "refused") {
    location.replace(new URL("join?refused", document.baseURI));
  } else if (message.kind === "preparing") {
    preparing.value = message.message;
  } else {
    preparing.value = "";
    outbox.value = outbox.value.filter((request) => request.number !== message.number);
    tell(message.message, message.kind === "error");
  }
}

function showClass(state: ClassState | null) {
  if (state && state.code !== classState.value?.code) ownClassKey.set(roomKey());
  classState.value = state;
}

/** Acknowledging first lets the server draw the next frame while this one is painted. */
function acknowledge() {
  if (unacknowledged) post({ type: "ack", frames: unacknowledged });
  unacknowledged = 0;
  // A frame from before a command is about to be replaced, and painting it would delay the answer.
  const outdated = outbox.value.length && newest?.confirmed === confirmedSoFar;
  if (!(outdated && performance.now() - sentAt < ANSWER_MILLISECONDS)) paint();
}

function paint() {
  if (!newest) return;
  const { screen: next, confirmed } = newest;
  newest = null;
  confirmedSoFar = confirmed;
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
  if (command.type === "look") lastLook = command;
  const request: Request = { type: "request", number: ++requests, command, gesture };
  post(request);
  if (!outbox.value.length) sentAt = performance.now();
  outbox.value = [...outbox.value, request];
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
