const UNREACHABLE = "Sideline can't be reached. Check the connection and try again.";

export function csrfHeader() {
  return { "X-CSRFToken": document.cookie.match(/(?:^|; )sideline_csrf=([^;]+)/)?.[1] ?? "" };
}

/** The reason in a refusal's JSON body. */
export function reasonIn(body, status) {
  if (status === 401) return "You are signed out. Sign in again, in another tab if you like.";
  try {
    const flatten = (value) => (typeof value === "string" ? [value] : Object.values(value).flatMap(flatten));
    return flatten(JSON.parse(body)).join(" ");
  } catch {
    return `The server answered with error ${status}. Try again.`;
  }
}

export function sendFile(url, file) {
  const form = new FormData();
  form.append("file", file);
  return call("POST", url, form);
}

export async function call(method, url, data) {
  const isForm = data instanceof FormData;
  const response = await fetch(url, {
    method,
    headers: isForm ? csrfHeader() : { ...csrfHeader(), "Content-Type": "application/json" },
    body: isForm ? data : JSON.stringify(data),
    keepalive: method === "PATCH", // An edit is saved even as its tab closes.
  }).catch(() => {
    throw new Error(UNREACHABLE);
  });
  const body = await response.text();
  if (!response.ok) throw Object.assign(new Error(reasonIn(body, response.status)), { status: response.status });
  return body ? JSON.parse(body) : null;
}
