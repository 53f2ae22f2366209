// The token is kept for this tab and this port alone. A cookie would go to every port on localhost.

export class Refusal extends Error {
  constructor({ token, cause, next }) {
    super(cause);
    Object.assign(this, { token, next });
  }
}

export const token = () => sessionStorage.getItem("token") ?? "";

export async function post(path, body) {
  const headers = { Authorization: `Bearer ${token()}` };
  const response = await fetch(`/api/${path}`, { method: "POST", headers, body, credentials: "omit" });
  const answer = await response.json();
  if (answer.refusal) throw new Refusal(answer.refusal);
  return answer.result;
}

export const call = (name, members = {}) => post(name, JSON.stringify(members));

export async function signIn() {
  const code = location.hash.slice(1);
  history.replaceState(null, "", "/");
  if (code) sessionStorage.setItem("token", await call("sign-in", { code }));
  return call("hello");
}
