"""Makes the bundled words with espeak-ng, which must be on the PATH.

python -m scripts.synthesize_words
"""

import io
import itertools
import subprocess
from pathlib import Path

import numpy as np
import scipy

from chalknet.arrays import Floats
from chalknet.data.media import SAMPLE_RATE
from chalknet.data.words import BUNDLED, COMMANDS, DIGITS, compand

VOICES = ("en-us+m3", "en-us+f2", "en-gb+m1", "en-gb-x-rp+f4", "en-gb-scotland+m2", "en-029+f3")
TAKES = ((175, 50), (145, 42), (160, 62), (195, 36), (215, 56))
"""Words a minute, and pitch from 0 to 99."""


def say(word: str, voice: str, speed: int, pitch: int) -> Floats:
    command = ["espeak-ng", "--stdout", "-z", "-v", voice, "-s", str(speed), "-p", str(pitch), word]
    rate, samples = scipy.io.wavfile.read(io.BytesIO(subprocess.run(command, capture_output=True, check=True).stdout))
    sound = scipy.signal.resample_poly(samples.astype(np.float64), SAMPLE_RATE, rate)
    sound /= np.abs(sound).max()
    heard = np.flatnonzero(np.abs(sound) > 0.01)
    return sound[heard[0] : heard[-1] + 1]


def main() -> None:
    words = DIGITS + COMMANDS
    rows = list(itertools.product(range(len(words)), range(len(VOICES)), range(len(TAKES))))
    sounds = [say(words[word], VOICES[voice], *TAKES[take]) for word, voice, take in rows]
    file = Path(str(BUNDLED))
    np.savez_compressed(
        file, codes=compand(np.concatenate(sounds)), lengths=[len(sound) for sound in sounds], word_voice_take=rows
    )
    print(f"{file}: {len(sounds)} words in {file.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
