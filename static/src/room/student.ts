/** A student's websocket. It reconnects by itself, and sends again whatever has no receipt. */
import { batch, signal } from "@preact/signals";
import { goToRoom, openSocket, randomName } from "../connection";
import type { ClassView, Dismissed, Fork, FromStudent, OwnPart, Respond, Tap, ToStudent } from "../protocol";
import { link, tell } from "../store";
import { FrameReader } from "../wire";
import { Inflater } from "./inflate";

type Input = Tap | Respond | Fork;

const SEAT = "chalknet-seat";
const FRAMES_A_REPORT = 4;
/** Those that may pass by themselves, and the milliseconds between tries. */
const PASSING: Partial<Record<Dismissed["reason"], number>> = { locked: 4000, removed: 4000, full: 10_000 };

export const view = signal<ClassView | null>(null);
export const part = signal<OwnPart | null>(null);
export const nickname = signal("");
export const dismissal = signal<Dismissed["reason"] | null>(null);
/** The code, perhaps with the QR code's ticket after it. Empty until there is one to try. */
export const invitation = signal("");
export const pending = signal<Input[]>([]);

let socket: WebSocket | null = null;
let joined = false;
let timer = 0;

const codeOf = (text: string) => text.split("-")[0].toUpperCase();
const tokenName = () => `${SEAT} ${codeOf(invitation.value)}`;

/** Joins the class in the address, or else the one that this browser was last in. */
export function start() {
  const linked = location.hash.slice(1);
  history.replaceState(null, "", location.pathname);
  const text = linked || localStorage.getItem(SEAT);
  if (text) join(text);
}

export function join(text: string) {
  batch(() => {
    leave();
    invitation.value = text;
  });
  connect();
}

export function leave() {
  hangUp();
  localStorage.removeItem(SEAT);
  batch(() => {
    view.value = part.value = dismissal.value = null;
    invitation.value = "";
    pending.value = [];
    link.value = "connecting";
  });
}

/** A phone that has slept may hold a socket that is dead and does not know it. */
export function wake() {
  if (invitation.value && !document.hidden) connect();
}

export function submit<Kind extends Input>(input: Omit<Kind, "name">) {
  const named = { ...input, name: randomName() } as Input;
  pending.value = [...pending.value, named];
  if (joined) post(named);
}

function hangUp() {
  clearTimeout(timer);
  if (socket) Object.assign(socket, { onopen: null, onmessage: null, onclose: null }).close();
  socket = null;
  joined = false;
}

function connect(delay = 300) {
  hangUp();
  const opened = openSocket("socket/class", codeOf(invitation.value)[0]);
  const show = painter(opened);
  socket = opened;
  opened.onopen = () => post({ type: "join", code: invitation.value, token: localStorage.getItem(tokenName()) });
  opened.onmessage = ({ data }) => (typeof data === "string" ? receive(JSON.parse(data)) : show(data));
  opened.onclose = () => {
    const wait = joined ? 300 : delay;
    joined = false;
    link.value = "lost";
    // A whole class loses the server at once, and should not return at once.
    timer = setTimeout(() => connect(Math.min(2 * wait, 2500)), wait * (0.5 + Math.random()));
  };
}

function post(message: FromStudent) {
  if (socket?.readyState === WebSocket.OPEN) socket.send(JSON.stringify(message));
}

function receive(message: ToStudent) {
  if (message.type === "joined") {
    localStorage.setItem(SEAT, invitation.value);
    localStorage.setItem(tokenName(), message.token);
    if (message.build !== document.documentElement.dataset.build) return location.reload();
    joined = true;
    nickname.value = message.nickname;
    dismissal.value = null;
    link.value = "open";
    pending.value.forEach(post);
  } else if (message.type === "part") {
    batch(() => {
      part.value = message;
      pending.value = pending.value.filter(({ name }) => !receipts.delete(name));
    });
  } else if (message.type === "receipt") {
    receipts.add(message.name);
    if (message.refusal) tell(message.refusal, true);
  } else if (message.type === "forked") {
    goToRoom(message.key, message.lab);
  } else {
    dismiss(message.reason);
  }
}

/** An input stays pending until the `part` that follows its receipt, so that nothing flickers between the two. */
const receipts = new Set<string>();

function dismiss(reason: Dismissed["reason"]) {
  const wasInside = localStorage.getItem(tokenName()) !== null;
  hangUp();
  link.value = "connecting";
  if (reason === "unknown" || reason === "ended" || reason === "wait") leave();
  dismissal.value = reason === "unknown" && wasInside ? "ended" : reason;
  if (PASSING[reason]) timer = setTimeout(connect, PASSING[reason]);
}

/** Frames are unpacked in order, and reported once painted, so a page that is hidden or slow is sent no more. */
function painter(from: WebSocket) {
  const [inflater, reader] = [new Inflater(), new FrameReader<ClassView>()];
  let queue = Promise.resolve();
  let newest: ClassView | null = null;
  let unreported = 0;
  const paint = () => {
    if (socket !== from) return;
    view.value = newest;
    document.dispatchEvent(new CustomEvent("chalknet-class-frame", { detail: newest }));
    newest = null;
    if (unreported < FRAMES_A_REPORT) return;
    post({ type: "seen", frames: unreported });
    unreported = 0;
  };
  return (message: ArrayBuffer) => {
    queue = queue.then(async () => {
      const frame = reader.read(await inflater.read(message));
      if (!newest) requestAnimationFrame(paint);
      newest = frame;
      unreported++;
    });
  };
}
