export const SOURCE = "packages/core/src";

/** The folders whose code is mutated, and whose tests judge the mutants. */
export const FOLDERS = ["lease", "ledger", "decisions", "policy", "collections"];
