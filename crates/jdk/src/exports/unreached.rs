//! `JVM_*` names that a library of the JDK imports, and without which it would not load, but that Rung does not serve.

use rung_runtime::vm;

#[cold]
fn refuse(name: &str, reason: &str) -> ! {
    vm().fatal(&format!("a native library called {name}, which Rung does not provide: {reason}"))
}

macro_rules! refused {
    ($($reason:literal { $($name:ident)* })*) => {
        $($(
            #[unsafe(no_mangle)]
            extern "C" fn $name() -> ! {
                refuse(stringify!($name), $reason)
            }
        )*)*

        #[cfg(test)]
        pub(crate) const REFUSED: &[&str] = &[$($(stringify!($name),)*)*];
    };
}

refused! {
    "the native method that needs it is built into the VM" {
        JVM_AddModuleExports JVM_AddModuleExportsToAll JVM_AddModuleExportsToAllUnnamed JVM_AddReadsModule
        JVM_AreNestMates JVM_ArrayCopy JVM_AssertionStatusDirectives JVM_BeforeHalt JVM_CallStackWalk
        JVM_ConstantPoolGetClassAt JVM_ConstantPoolGetClassAtIfLoaded JVM_ConstantPoolGetClassRefIndexAt
        JVM_ConstantPoolGetDoubleAt JVM_ConstantPoolGetFieldAt JVM_ConstantPoolGetFieldAtIfLoaded
        JVM_ConstantPoolGetFloatAt JVM_ConstantPoolGetIntAt JVM_ConstantPoolGetLongAt JVM_ConstantPoolGetMemberRefInfoAt
        JVM_ConstantPoolGetMethodAt JVM_ConstantPoolGetMethodAtIfLoaded JVM_ConstantPoolGetNameAndTypeRefIndexAt
        JVM_ConstantPoolGetNameAndTypeRefInfoAt JVM_ConstantPoolGetSize JVM_ConstantPoolGetStringAt
        JVM_ConstantPoolGetTagAt JVM_ConstantPoolGetUTF8At JVM_CurrentThread JVM_CurrentTimeMillis
        JVM_DefineClassWithSource JVM_DefineModule JVM_DesiredAssertionStatus JVM_DumpThreads JVM_FillInStackTrace
        JVM_FindClassFromBootLoader JVM_FindClassFromCaller JVM_FindLoadedClass JVM_FindPrimitiveClass JVM_FindSignal
        JVM_FreeMemory JVM_GC JVM_GetAllThreads JVM_GetAndClearReferencePendingList JVM_GetArrayElement
        JVM_GetArrayLength JVM_GetCallerClass JVM_GetClassAccessFlags JVM_GetClassAnnotations JVM_GetClassConstantPool
        JVM_GetClassContext JVM_GetClassDeclaredConstructors JVM_GetClassDeclaredFields JVM_GetClassDeclaredMethods
        JVM_GetClassInterfaces JVM_GetClassModifiers JVM_GetClassSignature JVM_GetClassSigners
        JVM_GetClassTypeAnnotations JVM_GetDeclaredClasses JVM_GetDeclaringClass JVM_GetEnclosingMethodInfo
        JVM_GetExtendedNPEMessage JVM_GetFieldTypeAnnotations JVM_GetInheritedAccessControlContext
        JVM_GetMethodParameters JVM_GetMethodTypeAnnotations JVM_GetNanoTimeAdjustment JVM_GetNestHost
        JVM_GetNestMembers JVM_GetPermittedSubclasses JVM_GetPrimitiveArrayElement JVM_GetProperties
        JVM_GetProtectionDomain JVM_GetRandomSeedForDumping JVM_GetRecordComponents JVM_GetSimpleBinaryName
        JVM_GetStackAccessControlContext JVM_GetSystemPackage JVM_GetSystemPackages JVM_GetTemporaryDirectory
        JVM_GetVmArguments JVM_Halt JVM_HasReferencePendingList JVM_HoldsLock JVM_IHashCode JVM_InitAgentProperties
        JVM_InitClassName JVM_InitStackTraceElement JVM_InitStackTraceElementArray JVM_InitializeFromArchive
        JVM_InternString JVM_Interrupt JVM_InvokeMethod JVM_IsArrayClass JVM_IsCDSDumpingEnabled JVM_IsDumpingClassList
        JVM_IsHiddenClass JVM_IsInterface JVM_IsPrimitiveClass JVM_IsRecord JVM_IsSharingEnabled
        JVM_IsUseContainerSupport JVM_LatestUserDefinedLoader JVM_LookupDefineClass JVM_MaxMemory
        JVM_MaxObjectInspectionAge JVM_MoreStackWalk JVM_NewArray JVM_NewInstanceFromConstructor JVM_NewMultiArray
        JVM_PhantomReferenceRefersTo JVM_RaiseSignal JVM_ReferenceClear JVM_ReferenceRefersTo JVM_RegisterSignal
        JVM_ResumeThread JVM_SetArrayElement JVM_SetBootLoaderUnnamedModule JVM_SetClassSigners JVM_SetNativeThreadName
        JVM_SetPrimitiveArrayElement JVM_SetThreadPriority JVM_Sleep JVM_StartThread JVM_StopThread JVM_SupportsCX8
        JVM_SuspendThread JVM_TotalMemory JVM_WaitForReferencePendingList JVM_Yield
    }
    "classes are checked by Rung's own verifier" {
        JVM_FindClassFromClass JVM_GetCPClassNameUTF JVM_GetCPFieldClassNameUTF JVM_GetCPFieldModifiers
        JVM_GetCPFieldSignatureUTF JVM_GetCPMethodClassNameUTF JVM_GetCPMethodModifiers JVM_GetCPMethodNameUTF
        JVM_GetCPMethodSignatureUTF JVM_GetClassCPEntriesCount JVM_GetClassCPTypes JVM_GetClassFieldsCount
        JVM_GetClassMethodsCount JVM_GetClassNameUTF JVM_GetFieldIxModifiers JVM_GetMethodIxArgsSize
        JVM_GetMethodIxByteCode JVM_GetMethodIxByteCodeLength JVM_GetMethodIxExceptionIndexes
        JVM_GetMethodIxExceptionTableEntry JVM_GetMethodIxExceptionTableLength JVM_GetMethodIxExceptionsCount
        JVM_GetMethodIxLocalsCount JVM_GetMethodIxMaxStack JVM_GetMethodIxModifiers JVM_GetMethodIxNameUTF
        JVM_GetMethodIxSignatureUTF JVM_IsConstructorIx JVM_IsSameClassPackage JVM_IsVMGeneratedMethodIx JVM_ReleaseUTF
    }
    "there is no class data archive" {
        JVM_DefineArchivedModules JVM_DumpClassListToFile JVM_DumpDynamicArchive JVM_LogLambdaFormInvoker
        JVM_LookupLambdaProxyClassFromArchive JVM_RegisterLambdaProxyClassForArchiving
    }
    "it belongs to a JDK later than 17" {
        JVM_CreateThreadSnapshot JVM_CurrentCarrierThread JVM_EnsureMaterializedForStackWalk_func
        JVM_ExpandStackFrameInfo JVM_FindScopedValueBindings JVM_GetCDSConfigStatus JVM_GetClassFileVersion
        JVM_GetNextThreadIdOffset JVM_GetStackTrace JVM_IsContainerized JVM_IsContinuationsSupported
        JVM_IsFinalizationEnabled JVM_IsForeignLinkerSupported JVM_IsPreviewEnabled JVM_IsStaticallyLinked
        JVM_LoadZipLibrary JVM_NeedsClassInitBarrierForCDS JVM_PrintWarningAtDynamicAgentLoad
        JVM_RegisterContinuationMethods JVM_ReportFinalizationComplete JVM_ScopedValueCache JVM_SetCurrentThread
        JVM_SetScopedValueCache JVM_SetStackWalkContinuation JVM_SleepNanos JVM_TakeVirtualThreadListToUnblock
        JVM_VirtualThreadDisableSuspend JVM_VirtualThreadEnd JVM_VirtualThreadHideFrames JVM_VirtualThreadMount
        JVM_VirtualThreadPinnedEvent JVM_VirtualThreadStart JVM_VirtualThreadUnmount
    }
}
