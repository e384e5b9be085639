import { isSubset } from "es-toolkit";

import type { ErrorCode } from "@/api/schema";

import { splitAtKeys } from "./keys";
import { t } from "./language";

export const errorNames: Record<ErrorCode, string> = {
  connection: t("The server can't be reached", "无法连接服务器"),
  timeout: t("Timed out", "超时"),
  noFiles: t("No file was found", "没有找到文件"),
  fileMissing: t("A file vanished", "文件在读取前消失"),
  fileChanged: t("A file was still changing", "文件仍在变化"),
  target: t("The target failed", "目标端出错"),
  internal: t("Longshore met a fault of its own", "Longshore 内部错误"),
  invalidConfig: t("A setting is wrong", "配置有误"),
  authentication: t("The login was refused", "登录被拒绝"),
  hostKey: t("The server's identity is not trusted", "服务器身份不可信"),
  permission: t("Access was denied", "没有访问权限"),
  markerTimeout: t("The success marker did not come", "未等到完成标识文件"),
  badFile: t("A file can't be read", "文件无法解析"),
  dirtyLimit: t("Too many dirty records", "脏数据超过上限"),
  tooFewRecords: t("Too few records", "记录数过少"),
  reconcile: t("The delivery doesn't add up", "对账不一致"),
  targetConflict: t("The output's name is taken", "目标文件已存在"),
  commitUnknown: t("The commit is in doubt", "无法确认是否已提交"),
  alreadyLoaded: t("A file is already loaded", "文件已加载过"),
  fileRevised: t("A loaded file has changed", "已加载的文件被修改"),
  duplicateFile: t("A file is a copy of another", "文件与另一个文件内容相同"),
  dependency: t("A job that it follows did not succeed", "上游任务未成功"),
};

const chineseHints: Record<ErrorCode, string> = {
  connection: "请检查数据源的 `host` 和 `port`，并确认本机能访问该服务器。",
  timeout: "如果服务器只是较慢，请调大数据源的 `timeout` 或任务的 `limits.timeout`。",
  noFiles: "请检查 `reader.path` 和业务日期。如果某些日期本来就没有文件，请设置 `reader.onNoFiles`。",
  fileMissing: "运行期间文件被移走了。请查明还有哪些程序在处理该目录，然后重试。",
  fileChanged: "发送方仍在写入。请用 `reader.successMarker` 或 `reader.stableFor` 等待其写完。",
  target: "请按目标端的报错修复问题，然后重试。",
  internal: "请检查 Longshore 的日志、状态数据库和磁盘，然后重试。",
  invalidConfig: "请修改报错中提到的配置项。",
  authentication: "请更正数据源的 `username`、`password` 或 `privateKey`，然后测试连接。",
  hostKey: "请先向服务器的管理方核实其身份，再设置 `hostKey` 或 `caCertificate`。",
  permission: "请联系服务器的管理方，为该账号开通报错中所述对象的权限。",
  markerTimeout: "请向发送方确认文件是否已送达后重试，或调大 `reader.successMarker.retries`。",
  badFile: "请预览该文件并调整读取设置，或请发送方重新提供。",
  dirtyLimit: "请查看本次运行的脏数据，调整读取设置，或调大 `limits.dirtyRecords`。",
  tooFewRecords: "请向发送方确认数据是否完整。如果完整，请调小 `limits.minRecords`。",
  reconcile: "收到的数据与发送方声明的不符。请对方重新发送后重试。",
  targetConflict: "请移走目标端的同名文件，或改用其他写入模式。",
  commitUnknown: "请到目标端确认本次的记录是否已写入，然后在重试时如实选择。",
  alreadyLoaded:
    "用 `--only-new` 只加载新内容；如已删除其记录，可用 `--reload`。如需每次都跳过已加载的文件，请设置 `reader.onlyNew`。",
  fileRevised: "请设置 `reader.onRevised`。如只处理这一个文件，可将其标记为已加载，或清除记录后作为新文件加载。",
  duplicateFile: "请设置 `reader.onDuplicate`。如只跳过这一个文件，可将其标记为已加载，或将其移走。",
  dependency: "请先让 `after` 中的任务在该业务日期运行成功，然后重试；或调大 `afterTimeout`。",
};

const keysIn = (text: string) =>
  splitAtKeys(text, {}).flatMap((piece) => (typeof piece === "string" ? [] : piece.pointer));

/** The daemon speaks English. Chinese readers get the advice for that kind of failure, and the daemon's if it adds a key. */
export function adviceFor(code: ErrorCode, hint: string): string {
  const general = chineseHints[code];
  return t(hint, isSubset(keysIn(general), keysIn(hint)) ? general : `${general} ${hint}`);
}
