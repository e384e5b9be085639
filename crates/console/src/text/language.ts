// The language is fixed while a page lives, so `t` works anywhere, constants included. Switching reloads the page.

import english from "antd/es/locale/en_US";
import chinese from "antd/es/locale/zh_CN";
import dayjs from "dayjs";
import "dayjs/locale/zh-cn";

const STORAGE_KEY = "longshore.language";

const isChinese = (localStorage.getItem(STORAGE_KEY) ?? navigator.language).startsWith("zh");

/** The one of two texts that is in the user's language. Both are required, so none can be forgotten. */
export function t(inEnglish: string, inChinese: string): string {
  return isChinese ? inChinese : inEnglish;
}

export const language = t("en", "zh-CN");
export const languageCode = isChinese ? "zh" : "en";
export const otherLanguageCode = isChinese ? "en" : "zh";
export const libraryLocale = isChinese ? chinese : english;

dayjs.locale(language.toLowerCase());

export function switchLanguage(): void {
  localStorage.setItem(STORAGE_KEY, t("zh-CN", "en"));
  location.reload();
}
