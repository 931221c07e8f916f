export const PAGE_TEXT_RESULT_FIELDS = {};
