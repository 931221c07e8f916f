import type { Answer, OpenQuestion } from "@laneproof/core";
import type { VNode } from "preact";

import { FileChooser } from "./file-chooser.tsx";
import { OptionList } from "./option-list.tsx";
import { QuestionCard, type QuestionProps, type Reply, textOf } from "./question-card.tsx";

const LEAVING = {
  reload: ["Reload this page?", "Reload anyway"],
  back: ["Leave this page?", "Leave anyway"],
  forward: ["Leave this page?", "Leave anyway"],
  navigate: ["Leave this page?", "Leave anyway"],
  close: ["Close this tab?", "Close anyway"],
} as const;

/** What a browser would show in a window of its own. It covers the page, which takes no input meanwhile. */
export function PageQuestion({
  question,
  perform,
}: {
  question: OpenQuestion;
  /** Absent while the person only watches. */
  perform: ((answer: Answer) => void) | undefined;
}): VNode | null {
  if (!perform) return question.kind === "dialog" ? <WatchedDialog question={question} /> : null;
  const reply: Reply = (answer) => perform({ kind: "answer", question: question.id, ...answer });
  const isDropDown = question.kind === "options" && !question.multiple;
  return (
    <div
      class="cover"
      data-light={isDropDown}
      onMouseDown={(event) => {
        if (event.target !== event.currentTarget) return;
        // The focus stays in the question.
        event.preventDefault();
        if (isDropDown && event.detail <= 1) reply({ accept: false });
      }}
    >
      <Asked question={question} reply={reply} />
    </div>
  );
}

function Asked({ question, reply }: QuestionProps<OpenQuestion["kind"]>): VNode {
  switch (question.kind) {
    case "dialog":
      return <Dialog question={question} reply={reply} />;
    case "options":
      return <OptionList question={question} reply={reply} />;
    case "files":
      return <FileChooser question={question} reply={reply} />;
    case "password":
      return <Password question={question} reply={reply} />;
    case "value": {
      const { label, type, value, min, max, step } = question;
      const field = { type, min, max, step, defaultValue: value } as object;
      return (
        <QuestionCard
          title="Choose a value"
          reply={reply}
          accept="OK"
          answer={(form) => ({ text: textOf(form, "text") })}
        >
          <label class="field">
            <bdi>{label || "Value"}</bdi>
            <input name="text" data-first {...field} />
          </label>
        </QuestionCard>
      );
    }
    case "leave": {
      const [title, accept] = LEAVING[question.by];
      return (
        <QuestionCard title={title} reply={reply} accept={accept} grave>
          <p>
            {question.certain
              ? "What was typed or chosen in this page will be lost, unless the site has saved it."
              : "The page does not answer. Anything that was typed in it will be lost."}
          </p>
        </QuestionCard>
      );
    }
    case "resend":
      return (
        <QuestionCard title="Send the form again?" reply={reply} accept="Send again" grave>
          <p>
            This page is the answer to a form. Loading it again repeats what the form did, such as an order or
            a payment.
          </p>
          <code>POST {question.url}</code>
          {!question.inFrame && (
            <button
              type="button"
              class="link-like"
              onClick={() => reply({ accept: false, withoutForm: true })}
            >
              Open the address without the form
            </button>
          )}
        </QuestionCard>
      );
  }
}

function Dialog({ question, reply }: QuestionProps<"dialog">): VNode {
  const { type, defaultText } = question;
  return (
    <QuestionCard
      title="The page asks"
      reply={reply}
      accept="OK"
      cancel={type !== "alert" && "Cancel"}
      cancelAnswers
      answer={(form) => ({ text: textOf(form, "text") })}
    >
      <Message question={question} />
      {type === "prompt" && (
        <input
          name="text"
          aria-label="Answer"
          data-first
          autocomplete="off"
          maxLength={10_000}
          defaultValue={defaultText}
          onFocus={({ currentTarget }) => currentTarget.select()}
        />
      )}
    </QuestionCard>
  );
}

function WatchedDialog({ question }: Pick<QuestionProps<"dialog">, "question">): VNode {
  return (
    <div class="cover">
      <div class="question" role="alertdialog" aria-label="The page asks" tabIndex={0}>
        <strong>The page asks</strong>
        <div class="asked">
          <Message question={question} />
        </div>
        <p class="hint">The page waits until whoever has the lane answers.</p>
      </div>
    </div>
  );
}

function Message({ question: { type, origin, message } }: Pick<QuestionProps<"dialog">, "question">): VNode {
  return (
    <>
      {origin !== "" && <span class="hint">{origin}</span>}
      <p class="message" dir="auto">
        {type === "beforeunload" ? "Leave this page? What you have changed may not be saved." : message}
      </p>
    </>
  );
}

function Password({
  question: { origin, scheme, realm, rejected },
  reply,
}: QuestionProps<"password">): VNode {
  const title = `Sign in to ${origin}`;
  if (scheme !== "Basic")
    return (
      <QuestionCard title={title} reply={reply} cancel="Close">
        <p>The site asks for HTTP {scheme} authentication. Only HTTP Basic can be answered here.</p>
      </QuestionCard>
    );
  const answer = (form: FormData): object => ({ user: textOf(form, "user"), text: textOf(form, "text") });
  return (
    <QuestionCard title={title} reply={reply} accept="Sign in" answer={answer}>
      {realm !== "" && (
        <p>
          The site says: <q>{realm}</q>
        </p>
      )}
      {rejected && <p class="notice denied">The site did not accept that user name and password.</p>}
      {origin.startsWith("http:") && <p class="notice warning">The connection is not encrypted.</p>}
      <label class="field">
        User name
        <input
          name="user"
          data-first
          autocomplete="off"
          autocapitalize="off"
          spellcheck={false}
          maxLength={1000}
        />
      </label>
      <label class="field">
        Password
        <input name="text" type="password" autocomplete="off" maxLength={1000} />
      </label>
      <p class="hint">They are forgotten when you hand back. The agent does not get them.</p>
    </QuestionCard>
  );
}
