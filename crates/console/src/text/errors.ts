import type { ErrorCode } from "@/api/schema";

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
