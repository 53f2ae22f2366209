import { call } from "./api.js";

export async function enrol(name) {
  const publicKey = PublicKeyCredential.parseCreationOptionsFromJSON(await call("begin-enrolment", { name }));
  return call("finish-enrolment", { name, credential: await given(navigator.credentials.create({ publicKey })) });
}

export async function approve({ verb, target, shown }) {
  const terms = { target, shown, remember: verb === "remember" };
  const publicKey = PublicKeyCredential.parseRequestOptionsFromJSON(await call("begin-approval", terms));
  return call("finish-approval", { ...terms, credential: await given(navigator.credentials.get({ publicKey })) });
}

async function given(request) {
  try {
    return (await request).toJSON();
  } catch (error) {
    if (error.name !== "NotAllowedError") throw error;
    throw new Error("The passkey was not used, so nothing changed. It must check a PIN, a finger or a face.");
  }
}
