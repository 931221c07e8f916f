/** Well-known formats of tokens and keys, wherever in a text they stand. */
export const CREDENTIAL_FORMS: readonly RegExp[] = [
  /(?<![A-Za-z0-9])eyJ[\w-]{8,2000}\.[\w-]{8}/,
  /-----BEGIN [A-Z ]{0,30}PRIVATE KEY/,
  /\b(AKIA|ASIA)[A-Z0-9]{16}\b/,
  /\/services\/T[A-Z0-9]{6,12}\/B[A-Z0-9]{6,12}\/\w{16}|\/bot\d{6,12}:[\w-]{30}/,
  /\bAIza[\w-]{35}/,
  /\b(gh[pousr]_|github_pat_|glpat-|npm_|lp[a-z]_|[sr]k_(live|test)_|xox[abprs]-|ya29\.)(?=[\w-]{0,60}[0-9A-Z])[\w-]{16,}/,
  /\bsk-(?=[\w-]{0,60}[A-Z])(?=[\w-]{0,60}\d)[\w-]{20,}/,
  /\b(gh[pousr]_|sk-(proj-)?)[A-Za-z0-9]{24,}/,
  /\bBearer (?=[\w.~+/-]{0,60}[\d=])[\w.~+/-]{12,}/i,
  /\bBasic (?=[a-z+/]{0,60}[\d=])[a-z\d+/]{12,}/i,
  /\bAuthorization: ?(Basic|Bearer) \S/i,
];
