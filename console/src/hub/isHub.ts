/** Whether a Hub serves this page. It shares the pages of administration with an engine. */
export const IS_HUB = "hub" in document.documentElement.dataset;
