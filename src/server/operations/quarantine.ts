export const QUARANTINE_OPERATIONS = {};
