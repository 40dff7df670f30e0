@echo off
rem Undoes register.cmd. Run it as an administrator, before this folder is moved or deleted.
reg delete HKLM\SOFTWARE\Khronos\OpenCL\Vendors /v "%~dp0tuff.dll" /f
