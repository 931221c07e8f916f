export const SECRET_RESULT_FIELDS = {};
