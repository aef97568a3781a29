// Composes and plays short pieces for a felt piano, so that the demo ships no recordings.

const SAMPLE_RATE = 22_050;
const BARS = 16;
const STEPS_PER_BAR = 8;
const TAIL_SECONDS = 3;

export interface Piece {
  readonly title: string;
  /** The MIDI number of the scale's first note. */
  readonly key: number;
  readonly scale: readonly number[];
  readonly beatsPerMinute: number;
  /** Each bar's chord, as the scale degree of its root. */
  readonly chords: readonly number[];
  /** The left hand's eight notes in a bar, as degrees above the root. */
  readonly figure: readonly number[];
  /** Two bars of tune, as degrees above the root. `null` lets the last note ring. */
  readonly motif: readonly (number | null)[];
}

const MAJOR = [0, 2, 4, 5, 7, 9, 11];
const MINOR = [0, 2, 3, 5, 7, 8, 10];
const _ = null;

export const PIECES: readonly Piece[] = [
  {
    title: 'Slack Water',
    key: 50,
    scale: MAJOR,
    beatsPerMinute: 72,
    chords: [0, 4, 5, 3],
    figure: [0, 4, 7, 9, 7, 4, 7, 4],
    motif: [9, _, _, 8, 7, _, 4, _, 7, _, _, _, 4, _, 2, _],
  },
  {
    title: 'Lamps Along the Quay',
    key: 45,
    scale: MINOR,
    beatsPerMinute: 84,
    chords: [0, 5, 2, 6],
    figure: [0, 4, 7, 4, 9, 4, 7, 4],
    motif: [7, _, 9, _, 11, _, _, 9, 4, _, _, 7, 4, _, _, _],
  },
  {
    title: 'First Ferry',
    key: 53,
    scale: MAJOR,
    beatsPerMinute: 104,
    chords: [0, 5, 3, 4],
    figure: [0, 4, 2, 4, 7, 4, 2, 4],
    motif: [4, 7, 9, _, 7, _, 4, _, 2, 4, _, 2, 0, _, _, _],
  },
  {
    title: 'Fog Signal',
    key: 47,
    scale: MINOR,
    beatsPerMinute: 66,
    chords: [0, 3, 5, 4],
    figure: [0, 4, 8, 9, 11, 9, 7, 4],
    motif: [11, _, _, _, 9, _, 7, _, 9, _, _, _, _, _, 4, _],
  },
];

/** Gives a whole WAV file. */
export function synthesize(piece: Piece): Buffer {
  // A step is half a beat.
  const stepSamples = Math.round((30 / piece.beatsPerMinute) * SAMPLE_RATE);
  const mix = new Float32Array(
    (BARS * STEPS_PER_BAR + 2) * stepSamples + TAIL_SECONDS * SAMPLE_RATE,
  );
  const sounds = new Map<number, Float32Array>();
  for (const { step, degree, loudness } of compose(piece)) {
    const sound = sounds.get(degree) ?? strike(pitchOf(piece, degree));
    sounds.set(degree, sound);
    addTo(mix.subarray(step * stepSamples), sound, loudness);
  }
  // A dotted echo that feeds back into itself stands in for a room.
  addTo(mix.subarray(Math.round(stepSamples * 1.5)), mix, 0.22);
  return toWav(mix);
}

function* compose({
  chords,
  figure,
  motif,
}: Piece): Generator<{ step: number; degree: number; loudness: number }> {
  for (let step = 0; step < BARS * STEPS_PER_BAR; step++) {
    const bar = Math.floor(step / STEPS_PER_BAR);
    const beat = step % STEPS_PER_BAR;
    const chord = chords[bar % chords.length] ?? 0;
    // High roots drop an octave, which keeps both hands near the middle of the keyboard.
    const root = chord > 3 ? chord - 7 : chord;
    yield { step, degree: root + (figure[beat] ?? 0), loudness: beat === 0 ? 0.7 : 0.3 };
    // The tune enters after two bars, and its second half is played back to front.
    const tune = bar < 2 ? _ : motif.at(bar < 10 ? step % motif.length : -step % motif.length);
    if (typeof tune === 'number') yield { step, degree: root + tune + 7, loudness: 0.55 };
  }
  for (const degree of [0, 4, 9, 14]) yield { step: BARS * STEPS_PER_BAR, degree, loudness: 0.4 };
}

/** The frequency in hertz of a scale degree. MIDI note 69 is the A at 440 Hz. */
function pitchOf({ key, scale }: Piece, degree: number): number {
  const note = key + 12 * Math.floor(degree / 7) + (scale.at(degree % 7) ?? 0);
  return 440 * 2 ** ((note - 69) / 12);
}

/** One note: a few overtones, of which the higher fade sooner. */
function strike(hertz: number): Float32Array {
  const sound = new Float32Array(TAIL_SECONDS * SAMPLE_RATE);
  for (let overtone = 1; overtone <= 4; overtone++) {
    const angle = (2 * Math.PI * hertz * overtone) / SAMPLE_RATE;
    const decay = Math.exp(-(1 + overtone) / SAMPLE_RATE);
    // A damped sine by recurrence, far cheaper than a sine and an exponential for each sample.
    const pull = 2 * decay * Math.cos(angle);
    let before = 0;
    let now = Math.sin(angle) / overtone ** 2;
    for (let index = 0; index < sound.length; index++) {
      sound[index] = (sound[index] ?? 0) + now * Math.min(1, index / 150);
      const next = pull * now - decay * decay * before;
      before = now;
      now = next;
    }
  }
  return sound;
}

function addTo(mix: Float32Array, sound: Float32Array, gain: number): void {
  const length = Math.min(mix.length, sound.length);
  for (let index = 0; index < length; index++)
    mix[index] = (mix[index] ?? 0) + (sound[index] ?? 0) * gain;
}

/** Writes the 44-byte WAV header and 16-bit mono samples, scaled to about 80% of full volume. */
function toWav(mix: Float32Array): Buffer {
  const wav = Buffer.alloc(44 + mix.length * 2);
  wav.write('RIFF....WAVEfmt ');
  wav.writeUInt32LE(wav.length - 8, 4);
  wav.writeUInt32LE(16, 16);
  wav.writeUInt16LE(1, 20); // PCM
  wav.writeUInt16LE(1, 22); // one channel
  wav.writeUInt32LE(SAMPLE_RATE, 24);
  wav.writeUInt32LE(SAMPLE_RATE * 2, 28);
  wav.writeUInt16LE(2, 32);
  wav.writeUInt16LE(16, 34);
  wav.write('data', 36);
  wav.writeUInt32LE(mix.length * 2, 40);
  const samples = new DataView(wav.buffer, wav.byteOffset + 44);
  const peak = mix.reduce((most, sample) => Math.max(most, Math.abs(sample)), 0);
  for (let index = 0; index < mix.length; index++) {
    samples.setInt16(index * 2, ((mix[index] ?? 0) / peak) * 26_000, true);
  }
  return wav;
}
