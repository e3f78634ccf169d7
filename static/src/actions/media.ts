/** The browser decodes sounds and pictures, so every format that it knows works. The limits match data/media.py. */
import { call } from "../api";
import { tell } from "../store";

const SAMPLE_RATE = 8000;
const MOST_SECONDS = 30;
const LONGEST_SIDE = 512;
const MOST_FILE_BYTES = 50 * 2 ** 20;

let playing: HTMLAudioElement | undefined;

export async function playSound(handle: string, key = 0) {
  const wave = await (await call(`sound/${encodeURIComponent(handle)}?key=${key}`)).blob();
  if (playing) {
    playing.pause();
    URL.revokeObjectURL(playing.src);
  }
  playing = new Audio(URL.createObjectURL(wave));
  await playing.play().catch((error: DOMException) => {
    // Starting the next sound aborts this one, which is no fault.
    if (error.name !== "AbortError") throw new Error("The browser did not play that sound.");
  });
}

async function decoded<T>(file: Blob, kind: string, decode: () => Promise<T>): Promise<T> {
  if (file.size > MOST_FILE_BYTES) throw new Error("That file is larger than the limit of 50 MB.");
  try {
    return await decode();
  } catch {
    throw new Error(`That is not ${kind} that this browser can read. It may be damaged.`);
  }
}

const post = (handle: string, values: Float32Array<ArrayBuffer>, query: Record<string, string>) =>
  call(`media/${encodeURIComponent(handle)}?${new URLSearchParams(query)}`, new Blob([values]));

export async function sendAudio(handle: string, file: Blob, name: string) {
  const context = new OfflineAudioContext(1, 1, SAMPLE_RATE);
  const audio = await decoded(file, "a sound file", async () => context.decodeAudioData(await file.arrayBuffer()));
  const mono = new Float32Array(Math.min(audio.length, MOST_SECONDS * SAMPLE_RATE));
  for (let channel = 0; channel < audio.numberOfChannels; channel++) {
    const samples = audio.getChannelData(channel);
    for (let at = 0; at < mono.length; at++) mono[at] += samples[at] / audio.numberOfChannels;
  }
  await post(handle, mono, { name });
  if (mono.length < audio.length) tell(`Only the first ${MOST_SECONDS} seconds are used.`);
}

export async function sendImage(handle: string, file: Blob, name: string) {
  const image = await decoded(file, "an image", () => createImageBitmap(file));
  const shrink = Math.min(1, LONGEST_SIDE / Math.max(image.width, image.height));
  const [width, height] = [image.width, image.height].map((side) => Math.max(1, Math.round(side * shrink)));
  const context = new OffscreenCanvas(width, height).getContext("2d") as OffscreenCanvasRenderingContext2D;
  context.fillStyle = "white";
  context.fillRect(0, 0, width, height);
  context.imageSmoothingQuality = "high";
  context.drawImage(image, 0, 0, width, height);
  const { data } = context.getImageData(0, 0, width, height);
  const luma = (at: number) => (0.299 * data[at] + 0.587 * data[at + 1] + 0.114 * data[at + 2]) / 255;
  const gray = Float32Array.from({ length: width * height }, (_, pixel) => luma(4 * pixel));
  await post(handle, gray, { name, columns: String(width) });
}

/** Returns the function that stops the recording. It also stops by itself at the limit. */
export async function record(done: (sound: Blob) => void): Promise<() => void> {
  if (!navigator.mediaDevices)
    throw new Error("Browsers allow a microphone only on localhost or https. Choose a file instead.");
  const stream = await navigator.mediaDevices.getUserMedia({ audio: true }).catch(() => {
    throw new Error("There is no microphone, or the browser was not allowed to use it.");
  });
  const recorder = new MediaRecorder(stream);
  const timer = setTimeout(() => recorder.stop(), 1000 * MOST_SECONDS);
  recorder.ondataavailable = ({ data }) => {
    clearTimeout(timer);
    for (const track of stream.getTracks()) track.stop();
    done(data);
  };
  recorder.start();
  return () => recorder.stop();
}
