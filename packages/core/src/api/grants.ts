export const GRANT_RESULT_FIELDS = {};
