import { element } from "./dom.js";

const SILENCE_MS = 50_000; // The server speaks at least every 20 s.
const LONGEST_WAIT_MS = 5000;
const NO_LONGER_ALLOWED = 4403;

/** Listens until `signal` aborts. The server sends the whole state after each reconnection. */
export function listen(path, signal, onMessage) {
  const offline = element("p", {}, "Live updates are off. Reconnecting…");
  let socket, timer;
  let failures = 0;

  function hangUp() {
    clearTimeout(timer);
    socket.onclose = socket.onmessage = null;
    socket.close();
  }

  function reconnect(closing) {
    hangUp();
    if (closing?.code === NO_LONGER_ALLOWED) return location.reload();
    if (failures === 3) document.getElementById("toasts").append(offline);
    timer = setTimeout(connect, Math.min(LONGEST_WAIT_MS, 250 * 2 ** failures++));
  }

  function connect() {
    socket = new WebSocket(`${location.origin.replace(/^http/, "ws")}${path}`);
    timer = setTimeout(reconnect, SILENCE_MS);
    socket.onclose = reconnect;
    socket.onmessage = ({ data }) => {
      failures = 0;
      offline.remove();
      clearTimeout(timer);
      timer = setTimeout(reconnect, SILENCE_MS);
      onMessage(JSON.parse(data));
    };
  }

  signal.addEventListener("abort", () => {
    hangUp();
    offline.remove();
  });
  connect();
}
