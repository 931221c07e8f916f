export const NEWS_RESULT_FIELDS = {};
