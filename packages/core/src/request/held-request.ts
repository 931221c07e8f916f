import type { HeldRequest, HeldSummary } from "../schemas/effect.ts";
import { maskRequest } from "./masking.ts";
import type { ParsedRequest } from "./parse.ts";
import { type FormInputs, showFields } from "./shown-fields.ts";

const IN_FULL = { fields: 1000, characters: 20_000 };
const MOST_PREVIEW_CHARACTERS = 200;

/** A held request as an approver may read it, in full. */
export function showHeld(request: ParsedRequest, form: FormInputs | undefined): HeldRequest {
  return { ...maskRequest(request, form?.passwords), fields: showFields(request, form, IN_FULL).whole };
}

/** What its effect's fields do not tell of a held request. */
export function summariseHeld(request: ParsedRequest, form: FormInputs | undefined): HeldSummary {
  const { url, body, complete } = maskRequest(request, form?.passwords);
  const cut = Math.max(0, body.length - MOST_PREVIEW_CHARACTERS);
  const { kind, fields } = request.body;
  const hasFields = kind === "fields" && fields.length > 0;
  return {
    place: url.replace(/\?.*/s, ""),
    // A file is told by its name and size.
    complete: complete || (hasFields && fields.some(({ file }) => file !== undefined)),
    ...(!hasFields && body !== "" && { body: body.slice(0, MOST_PREVIEW_CHARACTERS), cut }),
  };
}
