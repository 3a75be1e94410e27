import { ANNOTATION_INPUTS } from "../library/annotations.ts";
import { changed } from "../model/audit.ts";
import { operation, project } from "./operation.ts";

export const ANNOTATION_OPERATIONS = {
  annotations: operation({
    route: "GET /api/annotations",
    summary: "List the annotations, in order of time",
    access: "viewer",
    input: ANNOTATION_INPUTS.list,
    run: (days, context) => project(context).annotations.list(days),
  }),
  addAnnotation: operation({
    route: "POST /api/annotations/add",
    summary: "Mark a date or an instant on every chart, unless the same note is there",
    access: "analyst",
    input: ANNOTATION_INPUTS.add,
    run: (input, context) => project(context).annotations.add(input, context),
    audit: (_, { at, isRepeat }) => !isRepeat && changed(`Added an annotation at ${at}`),
  }),
  changeAnnotation: operation({
    route: "POST /api/annotations/change",
    summary: "Change an annotation's text or time",
    access: "analyst",
    input: ANNOTATION_INPUTS.change,
    run: (input, context) => project(context).annotations.change(input, context),
    audit: (_, { at }) => changed(`Changed the annotation at ${at}`),
  }),
  removeAnnotation: operation({
    route: "POST /api/annotations/remove",
    summary: "Delete an annotation",
    access: "analyst",
    input: ANNOTATION_INPUTS.remove,
    run: ({ id }, context) => project(context).annotations.remove(id),
    audit: (_, { at }) => changed(`Deleted the annotation at ${at}`),
  }),
};
