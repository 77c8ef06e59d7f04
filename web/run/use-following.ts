import { useLayoutEffect } from 'react';

const NEAR_END = 120;

/**
 * Keeps what is new in sight, unless the person has scrolled up to read. A long gate is shown from its start,
 * or from the answer to the question that the person has just asked.
 */
export function useFollowing(): void {
  useLayoutEffect(() => {
    let height = 0;
    let shownGate: Element | null = null;
    const growth = new ResizeObserver(() => {
      const { scrollHeight } = document.documentElement;
      const gate = document.querySelector('.card:has(.gate-answer)');
      if (scrollY + innerHeight >= height - NEAR_END) {
        if (gate && gate !== shownGate) (document.querySelector('[data-is-answer]') ?? gate).scrollIntoView();
        else if (!gate) scrollTo(0, scrollHeight);
      }
      [height, shownGate] = [scrollHeight, gate];
    });
    growth.observe(document.body);
    return () => {
      growth.disconnect();
      scrollTo(0, 0);
    };
  }, []);
}
