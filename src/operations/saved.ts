import { SAVED_INPUTS } from "../library/saved/inputs.ts";
import { changed } from "../model/audit.ts";
import { quoted } from "../model/text.ts";
import { openSaved, shownTo } from "./for-viewers.ts";
import { operation, project } from "./operation.ts";

export const SAVED_OPERATIONS = {
  saved: operation({
    route: "GET /api/saved",
    summary: "List the saved questions and the boards",
    access: "viewer",
    run: (_, context) => shownTo(context, project(context).saved.list(), openSaved),
  }),
  addQuestion: operation({
    route: "POST /api/saved/add",
    summary: "Save a question, and pin it if a board is given",
    access: "analyst",
    input: SAVED_INPUTS.addQuestion,
    run: (input, context) => project(context).saved.addQuestion(input, context),
    audit: (_, { name }) => changed(`Saved the question ${quoted(name)}`),
  }),
  setQuestion: operation({
    route: "POST /api/saved/set",
    summary: "Rename a saved question, or replace its report",
    access: "analyst",
    input: SAVED_INPUTS.setQuestion,
    run: (input, context) => project(context).saved.setQuestion(input, context),
    audit: (_, { name }) => changed(`Changed the question ${quoted(name)}`),
  }),
  removeQuestion: operation({
    route: "POST /api/saved/remove",
    summary: "Delete a saved question, and unpin it everywhere",
    access: "analyst",
    input: SAVED_INPUTS.removeQuestion,
    run: (input, context) => project(context).saved.removeQuestion(input, context),
    audit: (_, { name }) => changed(`Deleted the question ${quoted(name)}`),
  }),
  addBoard: operation({
    route: "POST /api/boards/add",
    summary: "Create a board",
    access: "analyst",
    input: SAVED_INPUTS.addBoard,
    run: (input, context) => project(context).saved.addBoard(input, context),
    audit: (_, { name }) => changed(`Added the board ${quoted(name)}`),
  }),
  renameBoard: operation({
    route: "POST /api/boards/rename",
    summary: "Rename a board",
    access: "analyst",
    input: SAVED_INPUTS.renameBoard,
    run: (input, context) => project(context).saved.renameBoard(input, context),
    audit: (_, { name }) => changed(`Renamed the board ${quoted(name)}`),
  }),
  removeBoard: operation({
    route: "POST /api/boards/remove",
    summary: "Delete a board, and keep its questions",
    access: "analyst",
    input: SAVED_INPUTS.removeBoard,
    run: (input, context) => project(context).saved.removeBoard(input, context),
    audit: (_, { name }) => changed(`Deleted the board ${quoted(name)}`),
  }),
  pinQuestion: operation({
    route: "POST /api/boards/pin",
    summary: "Pin a saved question to the end of a board",
    access: "analyst",
    input: SAVED_INPUTS.pin,
    run: (input, context) => project(context).saved.pin(input, context),
    audit: (_, { name }) => changed(`Pinned a question to the board ${quoted(name)}`),
  }),
  unpinQuestion: operation({
    route: "POST /api/boards/unpin",
    summary: "Take a question off a board",
    access: "analyst",
    input: SAVED_INPUTS.unpin,
    run: (input, context) => project(context).saved.unpin(input, context),
    audit: (_, { name }) => changed(`Unpinned a question from the board ${quoted(name)}`),
  }),
  moveQuestion: operation({
    route: "POST /api/boards/move",
    summary: "Move a question to another place on its board",
    access: "analyst",
    input: SAVED_INPUTS.move,
    run: (input, context) => project(context).saved.move(input, context),
    audit: (_, { name }) => changed(`Moved a card on the board ${quoted(name)}`),
  }),
};
