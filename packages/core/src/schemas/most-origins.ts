/** In one list. It stands apart from the schemas, so that the console reads origins without loading them. */
export const MOST_ORIGINS = 1000;
