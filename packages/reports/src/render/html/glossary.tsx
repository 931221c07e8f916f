import type { ComponentChildren, VNode } from "preact";

const WORDS = {
  lane: "One agent's browser, with its own storage, rules and record. The host is the process that runs it.",
  door: "What a lane's traffic must pass. The command door filters an agent's commands, and the network door the browser's requests.",
  lease: "One holder's exclusive, expiring control of a lane. A handoff passes it to another holder.",
  epoch: "A number that rises at every change of a lane's holder. A command of an older epoch is refused.",
  effect: "A request that may change something on a server.",
  slot: "A named browser profile that outlasts its lanes.",
  probe: "The steps that try to break a guarantee, on the system under test.",
  control:
    "The probe's steps, against a system that lacks the protection. A violation there is expected: it shows that the check can fail.",
  guard:
    "The code that gives one protection. A control's patch takes it out, in memory and for that control only.",
  "set-up": "Steps that prepare a probe or a control, such as signing in. They are no part of what it tries.",
  receiver:
    "Test sites on this machine, apart from laneproof's host. Their journal lists what really arrived.",
  barrier:
    "A mark that the receiver sends through its own port. It shows that the site was still listening, and that whatever came earlier is in the journal.",
  tick: "One round of a page's timer. A probe counts ticks, so that it watches no less on a slow machine.",
  note: 'Something that the steps did or saw, as they wrote it down. The proof\'s JSON keeps notes under "observations".',
  check:
    "One question to the evidence. It holds if the probe meets it and a control breaks it. If either shows nothing, it is not exercised.",
  witness:
    "Whose word a check rests on. The receiver, an application's database and the operating system are outside witnesses. What the system under test answered is its own word.",
  observation: "A check that was met, but that no real control can break. It is shown, and not counted.",
  "not offered": "Broken, by a target that never promised it.",
} as const;

type Word = keyof typeof WORDS;

/** No scenario's id begins with a hyphen. */
const idOf = (word: string): string => `-${word.replace(" ", "-")}`;

/** A word, as a link to its meaning. */
export function Term({ word, children }: { word: Word; children?: ComponentChildren }): VNode {
  return (
    <a class="term" href={`#${idOf(word)}`}>
      {children ?? word}
    </a>
  );
}

export function Glossary(): VNode {
  return (
    <section id="-glossary" class="glossary">
      <h2>Glossary</h2>
      <dl>
        {Object.entries(WORDS).map(([word, meaning]) => (
          <>
            <dt id={idOf(word)}>{word}</dt>
            <dd>{meaning}</dd>
          </>
        ))}
      </dl>
    </section>
  );
}
