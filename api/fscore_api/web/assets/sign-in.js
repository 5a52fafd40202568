// Ask for the key. What was typed stays in the box, whatever goes wrong.

import { rejection } from "./service/calls.js";
import { recall } from "./service/memory.js";
import { signIn } from "./service/session.js";
import { useAction } from "./ui/actions.js";
import { Text } from "./ui/controls.js";
import { Form, Submit } from "./ui/form.js";
import { html, useLayoutEffect, useState } from "./ui/view.js";

export function SignIn() {
  const [values, setValues] = useState({ key: recall("key") ?? "" });
  const [resuming, setResuming] = useState(Boolean(values.key) && !rejection.value);
  const action = useAction(() => signIn(values.key));
  useLayoutEffect(() => {
    document.title = "fscore";
    if (resuming) action.run().then(() => setResuming(false));
    else document.querySelector("input").focus();
  }, [resuming]);

  if (resuming) return html`<main><p class="loading">Loading…</p></main>`;
  const error = action.busy ? null : (action.error ?? rejection.value);
  return html`<main class="sign-in">
    <${Form} class="card" values=${values} onChange=${setValues} action=${{ ...action, error }}>
      <h1>Sign in</h1>
      <p class="muted">Find the few columns of a patient table that predict an outcome.</p>
      <${Text}
        name="key"
        label="API key"
        type="password"
        hint="Whoever runs the service has one for you. This tab forgets it when it closes."
      />
      <${Submit}>Sign in<//>
    <//>
  </main>`;
}
