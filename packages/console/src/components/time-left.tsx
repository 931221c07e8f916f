import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";

export function TimeLeft({ until }: { until: number }): VNode {
  const [, redraw] = useState({});
  useEffect(() => {
    const timer = setInterval(() => redraw({}), 1000);
    return () => clearInterval(timer);
  }, []);
  const seconds = Math.max(0, Math.round((until - Date.now()) / 1000));
  const minutes = Math.round(seconds / 60);
  const text =
    seconds < 100 ? `${seconds} s` : minutes < 100 ? `${minutes} min` : `${Math.round(minutes / 60)} h`;
  return <span class="time-left">{text} left</span>;
}
