import { Refusal, call } from "./api.js";

export async function enrol(name) {
  const publicKey = PublicKeyCredential.parseCreationOptionsFromJSON(await call("begin-enrolment", { name }));
  return call("finish-enrolment", { name, credential: await given(navigator.credentials.create({ publicKey })) });
}

export async function approve({ verb, target, shown }, isOnScreen) {
  const terms = { target, shown, remember: verb === "remember" };
  const publicKey = PublicKeyCredential.parseRequestOptionsFromJSON(await call("begin-approval", terms));
  const credential = await given(navigator.credentials.get({ publicKey }));
  // The browser's prompt does not say what it signs, so the person goes by the call behind it.
  const cause = "that call is no longer on the screen, so nothing was signed";
  if (!isOnScreen()) throw new Refusal({ token: "call_changed", cause, next: ["Read it again."] });
  return call("finish-approval", { ...terms, credential });
}

async function given(request) {
  try {
    return (await request).toJSON();
  } catch (error) {
    if (error.name !== "NotAllowedError") throw error;
    throw new Error("The passkey was not used, so nothing changed. It must check a PIN, a finger or a face.");
  }
}
