import type { Risk } from '../model/report.ts';

/** A step of an article. Uppercase words in its commands are placeholders. */
export interface GuideStep {
  text: string;
  commands?: string[];
}

export interface GuideFix extends GuideStep {
  risk: Risk;
}

export interface Guide {
  confirm: GuideStep[];
  /** From safest to last resort. */
  fixes: GuideFix[];
}

export interface CauseArticle extends Guide {
  /** Must fit in 80 columns next to the longest cause code. */
  title: string;
  meaning: string;
}
