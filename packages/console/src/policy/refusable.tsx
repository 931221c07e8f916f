import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { useAnswer } from "../host/api.ts";

/** As `useAnswer`, for a call that is made from the address, where anything may stand. A refusal comes as a notice. */
export function useRefusable<Answer>(path: string): [answer: Answer | undefined, refusal: VNode | undefined] {
  const [refused, setRefused] = useState<{ path: string; message: string; after: Answer | undefined }>();
  const answer: Answer | undefined = useAnswer<Answer>(path, ({ message }) =>
    setRefused({ path, message, after: answer }),
  );
  if (refused?.path !== path || refused.after !== answer) return [answer, undefined];
  return [
    answer,
    <p key="refusal" class="notice denied" role="alert">
      {refused.message}
    </p>,
  ];
}
