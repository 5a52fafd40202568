// A button that starts a job like this one, with one change.

import { excluding } from "../question/draft.js";
import { submit } from "../service/calls.js";
import { mayWrite } from "../service/session.js";
import { Action } from "../ui/actions.js";
import { explain } from "../ui/labels.js";
import { go } from "../ui/screen.js";
import { html } from "../ui/view.js";

export function Rerun({ job, changes, ...button }) {
  if (!mayWrite()) return null;
  const work = () =>
    submit("jobs", { ...job.spec, ...changes(), dataset_id: job.dataset_id }).catch((error) => {
      throw new Error(explain(error.message));
    });
  return html`<${Action} work=${work} then=${({ id }) => go(`jobs/${id}`)} ...${button} />`;
}

export const RerunWithout = ({ job, names, ...button }) =>
  html`<${Rerun} job=${job} changes=${() => excluding(job.spec, names)} ...${button} />`;
