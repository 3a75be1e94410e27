/** A public link is `#/PROJECT/public?secret=SECRET`. */
export const PUBLIC_PAGE = "public";
