export const DELETION_OPERATIONS = {};
