// What names suggest. A name alone never makes a read: that takes the witness, or its being sent while looking around.
import { saysChange, saysRead, wordSet, wordsOf } from "../request/vocabulary.ts";

function anyOf(words: string): (text: string) => boolean {
  const set = wordSet(words);
  return (text) => wordsOf(text).some((word) => set.has(word));
}

const hasReadVerb = anyOf(
  "get list query search find fetch view show load read filter count poll preview render",
);
const hasWriteWord = anyOf("write put store persist wipe rm new done ok settings profile config autosave");

export function suggestsRead(text: string): boolean {
  return saysRead(text) || (hasReadVerb(text) && !suggestsWrite(text));
}

export function suggestsWrite(text: string): boolean {
  return !saysRead(text) && (saysChange(text) || hasWriteWord(text));
}

/** A page that shows something, though opening it may take a lock or start an empty draft. */
export const suggestsPage = anyOf("edit new view show list index admin dashboard home");

/** A request that a timer sends, and to which an application may attach other data. */
export const suggestsHeartbeat = anyOf("heartbeat keepalive ping");

export const suggestsHousekeeping = anyOf(
  "lock preferences prefs layout workspace workspaces presence analytics telemetry beacon metrics",
);

/** On a control: whoever uses it means to store something. */
export const suggestsSaving = anyOf("save apply update submit confirm ok unlock");

/** In a field's name: what somebody wrote. */
export const suggestsWriting = anyOf("autosave draft content");

/** In a field's name: a program, which may read this time and write the next. */
export const suggestsProgram = anyOf("sql code script statement expression mutation");

/** In a field's name: its value is somebody's words, even if it is only one. */
export const suggestsProse = anyOf(
  "q s query search term keyword filter name username user login email title subject text body content message comment note description label tag value",
);

export function suggestsSignIn(text: string): boolean {
  return /^(wp|user|do)?((log|sign)(in|on)|authenticate)(php|aspx|html|json)?$/.test(wordsOf(text).join(""));
}

export const suggestsSession = anyOf("session sessions token auth oauth sso saml logout");

/** Beyond the selectors of an action: fields that often choose the operation. */
export function mayNameOperation(key: string): boolean {
  return /^(type|kind|method|mode|verb|fn|func|function|call|rpc|proc|procedure|event|operationName)$/i.test(
    key,
  );
}

/** The end of a path at which one handler serves many operations. */
export function servesMany(segment: string): boolean {
  return /^(api|rpc|ajax|call|index|exec|endpoint|handler|gateway|dispatch|v\d+)?(\.\w+)?$/i.test(segment);
}
