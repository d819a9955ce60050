/* The native half of Natives.java. */
#include <jni.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#define NATIVE(type, name, ...) JNIEXPORT type JNICALL Java_Natives_##name(JNIEnv *env, jclass self, ##__VA_ARGS__)
#define J(function, ...) (*env)->function(env __VA_OPT__(,) __VA_ARGS__)
#define STRING "Ljava/lang/String;"

static JavaVM *vm;
static jclass natives, base;

JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM *loading_vm, void *reserved) {
    JNIEnv *env;
    vm = loading_vm;
    if ((*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_10) != JNI_OK || J(GetVersion) != JNI_VERSION_10) return JNI_ERR;
    natives = J(NewGlobalRef, J(FindClass, "Natives"));
    base = J(NewGlobalRef, J(FindClass, "Natives$Base"));
    return JNI_VERSION_1_8;
}

static jobject number(JNIEnv *env, double value) {
    jclass box = J(FindClass, "java/lang/Double");
    return J(NewObject, box, J(GetMethodID, box, "<init>", "(D)V"), value);
}

static jobjectArray list(JNIEnv *env, int count, jobject *items) {
    jobjectArray array = J(NewObjectArray, count, J(FindClass, "java/lang/Object"), items[0]);
    for (int i = 1; i < count; i++) J(SetObjectArrayElement, array, i, items[i]);
    return array;
}

#define LIST(...) list(env, sizeof((jobject[]){__VA_ARGS__}) / sizeof(jobject), (jobject[]){__VA_ARGS__})
#define N(value) number(env, value)

static void call_natives(JNIEnv *env, const char *name) {
    J(CallStaticVoidMethod, natives, J(GetStaticMethodID, natives, name, "()V"));
}

static jboolean holds_lock(JNIEnv *env, jobject lock) {
    jclass thread = J(FindClass, "java/lang/Thread");
    return J(CallStaticBooleanMethod, thread, J(GetStaticMethodID, thread, "holdsLock", "(Ljava/lang/Object;)Z"), lock);
}

NATIVE(jstring, wide, jboolean z, jbyte b, jchar c, jshort s, jint i, jlong j, jobject l, jfloat f1, jdouble d1,
       jfloat f2, jdouble d2, jfloat f3, jdouble d3, jfloat f4, jdouble d4, jfloat f5, jdouble d5, jobject nothing, jint last) {
    jmethodID id = J(GetStaticMethodID, self, "widened", "(ZBCSIJLjava/lang/Object;FDFDFDFDFDLjava/lang/Object;I)" STRING);
    call_natives(env, "collect");
    jstring listed = J(CallStaticObjectMethod, self, id, z, b, c, s, i, j, l, f1, d1, f2, d2, f3, d3, f4, d4, f5, d5, nothing, last);
    jvalue values[] = {{.z = z}, {.b = b}, {.c = c}, {.s = s}, {.i = i}, {.j = j}, {.l = l}, {.f = f1}, {.d = d1}, {.f = f2},
                       {.d = d2}, {.f = f3}, {.d = d3}, {.f = f4}, {.d = d4}, {.f = f5}, {.d = d5}, {.l = nothing}, {.i = last}};
    jstring arrayed = J(CallStaticObjectMethodA, self, id, values);
    jmethodID equals = J(GetMethodID, J(GetObjectClass, listed), "equals", "(Ljava/lang/Object;)Z");
    return nothing == NULL && J(CallBooleanMethod, listed, equals, arrayed) ? listed : NULL;
}

/* These leave garbage above their result, as C may. */
NATIVE(jint, truthy, jint value) { return value; }
NATIVE(jint, narrowByte, jint value) { return value; }
NATIVE(jint, narrowChar, jint value) { return value; }
NATIVE(jint, narrowShort, jint value) { return value; }

NATIVE(jfloat, overloaded__F, jfloat value) { return value * 2; }

NATIVE(jlong, overloaded___3JLjava_lang_String_2, jlongArray array, jstring unused) {
    jlong values[2];
    J(GetLongArrayRegion, array, 0, 2, values);
    return values[0] + values[1];
}

NATIVE(jobject, self_1_000e9) { return self; }
NATIVE(jboolean, holdsLock) { return holds_lock(env, self); }

static jint twice(JNIEnv *env, jclass self, jint value) { return 2 * value; }

NATIVE(jint, register, jstring name) {
    JNINativeMethod method = {(char *)J(GetStringUTFChars, name, NULL), "(I)I", twice};
    jint result = J(RegisterNatives, self, &method, 1);
    J(ReleaseStringUTFChars, name, method.name);
    return result;
}

NATIVE(void, unregister) { J(UnregisterNatives, self); }

NATIVE(jint, recurse, jint depth) {
    return J(CallStaticIntMethod, self, J(GetStaticMethodID, self, "recurseInJava", "(I)I"), depth);
}

#define BUMP(Type, name, descriptor, change) { \
    jfieldID id = J(GetFieldID, J(GetObjectClass, target), name, descriptor); \
    J(Set##Type##Field, target, id, J(Get##Type##Field, target, id) change); \
}

NATIVE(void, fields, jobject target) {
    BUMP(Boolean, "z", "Z", | 1) BUMP(Byte, "b", "B", - 1) BUMP(Char, "c", "C", - 1) BUMP(Short, "s", "S", - 2)
    BUMP(Int, "i", "I", + 3) BUMP(Long, "j", "J", + (1L << 40)) BUMP(Float, "f", "F", + .25f) BUMP(Double, "d", "D", - .5)
    jfieldID counter = J(GetStaticFieldID, base, "counter", "J"), log = J(GetStaticFieldID, base, "log", STRING);
    J(SetStaticLongField, base, counter, J(GetStaticLongField, base, counter) + 1);
    J(SetObjectField, target, J(GetFieldID, base, "l", "Ljava/lang/Object;"), J(GetStaticObjectField, base, log));
    J(SetStaticObjectField, base, log, J(NewStringUTF, "written"));
}

NATIVE(jobjectArray, calls, jobject target) {
    jmethodID who = J(GetMethodID, base, "who", "()" STRING);
    jclass named = J(FindClass, "Natives$Named");
    jmethodID name = J(GetMethodID, named, "name", "()" STRING);
    return LIST(J(CallObjectMethod, target, who), J(CallNonvirtualObjectMethod, target, base, who),
                J(CallObjectMethod, target, name), J(CallNonvirtualObjectMethodA, target, named, name, NULL),
                J(CallObjectMethod, target, J(GetMethodID, base, "name", "()" STRING)),
                J(CallObjectMethod, target, J(GetMethodID, base, "secret", "()" STRING)),
                N(J(CallByteMethod, target, J(GetMethodID, base, "asByte", "()B"))),
                N(J(CallCharMethodA, target, J(GetMethodID, base, "asChar", "()C"), NULL)),
                N(J(CallFloatMethod, target, J(GetMethodID, base, "asFloat", "()F"))),
                N(J(CallStaticDoubleMethod, base, J(GetStaticMethodID, base, "half", "(J)D"), (jlong)-5)));
}

NATIVE(jobject, make, jclass type, jboolean construct) {
    return construct ? J(NewObject, type, J(GetMethodID, type, "<init>", "()V")) : J(AllocObject, type);
}

NATIVE(jclass, find, jstring name) {
    const char *text = J(GetStringUTFChars, name, NULL);
    jclass found = J(FindClass, text);
    J(ReleaseStringUTFChars, name, text);
    return found;
}

NATIVE(void, member, jclass type, jstring name, jstring descriptor, jint kind) {
    const char *n = J(GetStringUTFChars, name, NULL), *d = J(GetStringUTFChars, descriptor, NULL);
    void *id = kind == 0 ? (void *)J(GetMethodID, type, n, d) : kind == 1 ? (void *)J(GetStaticMethodID, type, n, d)
             : kind == 2 ? (void *)J(GetFieldID, type, n, d) : (void *)J(GetStaticFieldID, type, n, d);
    if ((id == NULL) != J(ExceptionCheck)) J(FatalError, "a null id must come with an exception");
    J(ReleaseStringUTFChars, name, n);
    J(ReleaseStringUTFChars, descriptor, d);
}

NATIVE(jobject, define, jobject loader, jbyteArray array) {
    jbyte *bytes = J(GetByteArrayElements, array, NULL);
    jclass defined = J(DefineClass, "Natives$Defined", loader, bytes, J(GetArrayLength, array));
    J(ReleaseByteArrayElements, array, bytes, JNI_ABORT);
    return defined ? J(AllocObject, defined) : NULL;
}

NATIVE(jobjectArray, reflect, jobject method, jobject field) {
    return LIST(J(ToReflectedMethod, base, J(FromReflectedMethod, method), JNI_FALSE),
                J(ToReflectedField, base, J(FromReflectedField, field), JNI_FALSE));
}

NATIVE(jobjectArray, relatives, jclass type, jclass other, jobject instance) {
    return LIST(J(GetSuperclass, type), N(J(IsAssignableFrom, type, other)), N(J(IsInstanceOf, instance, type)), J(GetModule, type));
}

NATIVE(jthrowable, caught) {
    J(CallStaticVoidMethod, base, J(GetStaticMethodID, base, "fail", "(" STRING ")V"), J(NewStringUTF, "from Java"));
    jthrowable thrown = J(ExceptionOccurred);
    J(ExceptionClear);
    call_natives(env, "collect");
    if (J(ExceptionCheck) || J(Throw, thrown) != 0 || !J(IsSameObject, thrown, J(ExceptionOccurred))) return NULL;
    J(ExceptionClear);
    return thrown;
}

NATIVE(void, raise, jclass type, jstring message) {
    const char *text = message ? J(GetStringUTFChars, message, NULL) : NULL;
    J(ThrowNew, type, text);
    if (text) J(ReleaseStringUTFChars, message, text);
}

NATIVE(jobjectArray, strings, jstring text) {
    jsize length = J(GetStringLength, text);
    const char *utf = J(GetStringUTFChars, text, NULL);
    const jchar *units = J(GetStringChars, text, NULL);
    char region[64] = {0};
    J(GetStringUTFRegion, text, 0, length, region);
    const jchar *critical = J(GetStringCritical, text, NULL);
    int agrees = memcmp(critical, units, 2 * length) == 0 && strcmp(region, utf) == 0;
    J(ReleaseStringCritical, text, critical);
    jobjectArray result = LIST(N(length), N(J(GetStringUTFLength, text)), N(strlen(utf)), N(agrees), J(NewStringUTF, utf),
                               J(NewString, units, length));
    J(ReleaseStringUTFChars, text, utf);
    J(ReleaseStringChars, text, units);
    return result;
}

NATIVE(jstring, region, jstring text, jint start, jint length) {
    jchar units[16];
    J(GetStringRegion, text, start, length, units);
    return J(ExceptionCheck) ? NULL : J(NewString, units, length);
}

NATIVE(void, arrays, jintArray array) {
    jint *values = J(GetIntArrayElements, array, NULL);
    values[0] = 10;
    J(ReleaseIntArrayElements, array, values, JNI_COMMIT);
    values[1] = 20;
    J(ReleaseIntArrayElements, array, values, JNI_ABORT);
    values = J(GetIntArrayElements, array, NULL);
    call_natives(env, "collect");
    values[2] = 30;
    J(ReleaseIntArrayElements, array, values, 0);
}

NATIVE(jdoubleArray, copy, jdoubleArray array, jint start, jint length) {
    jdouble values[8];
    jdoubleArray result = J(NewDoubleArray, length);
    if (result) J(GetDoubleArrayRegion, array, start, length, values);
    if (!J(ExceptionCheck)) J(SetDoubleArrayRegion, result, 0, length, values);
    return result;
}

NATIVE(void, store, jobjectArray array, jint index, jobject value) { J(SetObjectArrayElement, array, index, value); }

NATIVE(jlong, critical, jbyteArray from, jbyteArray to) {
    jlong sum = 0;
    jsize length = J(GetArrayLength, from);
    volatile jbyte *source = J(GetPrimitiveArrayCritical, from, NULL), *target = J(GetPrimitiveArrayCritical, to, NULL);
    for (jsize i = 0; i < length; i++) sum += target[i] = source[i];
    J(ReleasePrimitiveArrayCritical, to, (void *)target, 0);
    J(ReleasePrimitiveArrayCritical, from, (void *)source, JNI_ABORT);
    return sum;
}

static volatile int pinned, may_release;

NATIVE(jboolean, isPinned) { return pinned; }

NATIVE(void, letGo) { may_release = pinned; }

NATIVE(void, pinUntilLetGo, jbyteArray array) {
    void *bytes = J(GetPrimitiveArrayCritical, array, NULL);
    for (pinned = 1; !may_release;) sched_yield();
    J(ReleasePrimitiveArrayCritical, array, bytes, 0);
}

/* JNI forbids these calls, but libraries make them. */
NATIVE(void, allocateWhilePinned, jbyteArray array, jint count) {
    jbyte *bytes = J(GetPrimitiveArrayCritical, array, NULL);
    for (jint i = 0; i < count; i++) J(DeleteLocalRef, J(NewByteArray, 1000));
    bytes[0] = 42;
    J(ReleasePrimitiveArrayCritical, array, bytes, 0);
}

NATIVE(jstring, references) {
    char report[100];
    J(PushLocalFrame, 4);
    jobject dropped = J(NewStringUTF, "dropped"), kept = J(NewStringUTF, "kept");
    jweak weak_dropped = J(NewWeakGlobalRef, dropped), weak_kept = J(NewWeakGlobalRef, kept);
    kept = J(PopLocalFrame, kept);
    jobject global = J(NewGlobalRef, kept);
    int local_type = J(GetObjectRefType, kept);
    J(DeleteLocalRef, kept);
    call_natives(env, "collect");
    int while_held = J(IsSameObject, weak_kept, global), global_type = J(GetObjectRefType, global);
    J(DeleteGlobalRef, global);
    call_natives(env, "collect");
    snprintf(report, sizeof report, "types %d %d %d, cleared %d, held %d, then cleared %d, capacity %d", local_type, global_type,
             J(GetObjectRefType, weak_kept), J(IsSameObject, weak_dropped, NULL), while_held, J(NewLocalRef, weak_kept) == NULL,
             J(EnsureLocalCapacity, 1000));
    J(DeleteWeakGlobalRef, weak_dropped);
    J(DeleteWeakGlobalRef, weak_kept);
    return J(NewStringUTF, report);
}

/* Deletes locals out of order, and counts the kept ones that are still right. */
NATIVE(jint, churn, jint count) {
    jintArray kept[64] = {0};
    jint right = 0;
    J(EnsureLocalCapacity, 65);
    for (jint i = 0; i < count; i++) {
        jint slot = i * 37 % 64, value;
        jintArray fresh = J(NewIntArray, 100);
        J(SetIntArrayRegion, fresh, 0, 1, &i);
        if (kept[slot]) {
            J(GetIntArrayRegion, kept[slot], 0, 1, &value);
            right += value == i - 64;
        }
        J(DeleteLocalRef, kept[slot]);
        kept[slot] = fresh;
    }
    return right;
}

NATIVE(jobject, direct) {
    static char bytes[] = {1, 2, 3, 4};
    return J(NewDirectByteBuffer, bytes, sizeof bytes);
}

NATIVE(jlong, peek, jobject buffer) {
    char *address = J(GetDirectBufferAddress, buffer);
    return 100 * (address ? *address : 0) + J(GetDirectBufferCapacity, buffer);
}

NATIVE(jboolean, monitor, jobject lock) {
    jint failed = J(MonitorEnter, lock);
    call_natives(env, "collect");
    jboolean held = holds_lock(env, lock);
    return (failed | J(MonitorExit, lock)) == 0 && held;
}

NATIVE(void, unlock, jobject lock) { J(MonitorExit, lock); }

static void *attached_thread(void *report) {
    JNIEnv *env, *again;
    JavaVMAttachArgs arguments = {JNI_VERSION_1_8, "from C", NULL};
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    jint before = (*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_1_8);
    jint attach = (*vm)->AttachCurrentThreadAsDaemon(vm, (void **)&env, &arguments);
    (*vm)->AttachCurrentThread(vm, (void **)&again, NULL);
    call_natives(env, "onAttached");
    call_natives(env, "collect");
    int same = env == again, finds = J(FindClass, "Natives") != NULL;
    J(MonitorEnter, natives); /* Detaching releases it. */
    jint detach = (*vm)->DetachCurrentThread(vm);
    sprintf(report, "%d %d %d %d %d %d", before, attach, same, finds, detach, (*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_1_8));
    return NULL;
}

NATIVE(jstring, attach) {
    char report[100];
    pthread_t thread;
    JavaVM *own;
    if (J(GetJavaVM, &own) != 0 || own != vm || (*vm)->DetachCurrentThread(vm) == 0) return NULL;
    pthread_create(&thread, NULL, attached_thread, report);
    pthread_join(thread, NULL);
    return J(NewStringUTF, report);
}
