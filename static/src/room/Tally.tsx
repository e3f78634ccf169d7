import type { PollView } from "../protocol";

export const letterOf = (choice: number) => "ABCDEFGH"[choice];

/** The choices, with their share of the votes once those are revealed. */
export function Tally({ poll, own }: { poll: PollView; own?: number | null }) {
  const total = poll.counts?.reduce((sum, count) => sum + count, 0) || 1;
  return (
    <ol class="tally">
      {poll.choices.map((text, choice) => (
        <li
          key={choice}
          class={choice === poll.correct ? "correct" : ""}
          style={{ "--share": `${(100 * (poll.counts?.[choice] ?? 0)) / total}%` }}
        >
          <b>{letterOf(choice)}</b>
          <span>
            {text}
            {choice === poll.correct && <em> ✓ correct</em>}
            {choice === own && <em> (yours)</em>}
          </span>
          {poll.counts && <output>{poll.counts[choice]}</output>}
        </li>
      ))}
    </ol>
  );
}
